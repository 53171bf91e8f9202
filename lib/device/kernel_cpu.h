/* Entry points on a CPU: one call runs a chunk of items. Part of lib/device/kernel.h. */
#ifndef LIB_DEVICE_KERNEL_CPU_H
#define LIB_DEVICE_KERNEL_CPU_H

INLINE void begin_chunk(const struct launch *launch, wide *lane_sums)
{
    if (launch->summing)
        memset(lane_sums, 0, (size_t)launch->columns.count * MAX_SUMS * sizeof(wide));
}

INLINE void end_chunk(const struct launch *launch, const wide *lane_sums, int count, double *sums)
{
    for (int slot = 0; launch->summing && slot < launch->columns.count; slot++) {
        for (int i = slot * MAX_SUMS; i < slot * MAX_SUMS + count; i++) {
            sums[i] = 0;
            for (int lane = 0; lane < LANES; lane++)
                sums[i] += LANE(lane_sums[i], lane);
        }
    }
}

#define ENTRY_POINT(entry, body, type, sum_count)                                        \
    static void entry(const struct launch *launch, int begin, int end, double *sums)     \
    {                                                                                    \
        wide lane_sums[MAX_COLUMNS * MAX_SUMS];                                          \
        begin_chunk(launch, lane_sums);                                                  \
        for (int item = begin; item < end; item++)                                       \
            body((const type *)launch,                                                   \
                 (struct work){item, 0, launch->columns.count, launch->set, lane_sums}); \
        end_chunk(launch, lane_sums, sum_count, sums);                                   \
    }

#endif
