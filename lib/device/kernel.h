/* What a kernel file includes. The build compiles such a file once for each target and precision.
 *
 * A body is `void body(const struct X_args *, struct work)`. Barriers, shuffles and shared memory exist only
 * under GPU_LAYOUT, where the simulated device runs them too (tests/simulated/cuda_language.h).
 *   KERNEL(entry, body, struct X_args, number of sums)   makes the target's entry point;
 *   LEAN_KERNEL(the same, registers)                     does so on a GPU, with a limit on registers;
 *   KERNEL_TABLE(X_kernels) = {ENTRY(entry), ...};       gives them to the host (lib/device/target.h). */
#ifndef LIB_DEVICE_KERNEL_H
#define LIB_DEVICE_KERNEL_H

#include "lib/device/storage.h"

/* One thread's share: an item, in all columns on a CPU and in one on a GPU. */
struct work {
    int item, first_slot, end_slot;
    int set;    /* see struct launch_options */
    wide *sums; /* [slot - first_slot][MAX_SUMS], to be added to if the launch is summing */
};

INLINE wide *sums_of(struct work work, int slot)
{
#ifdef GPU_LAYOUT /* a constant index keeps them in registers */
    slot = work.first_slot;
#endif
    return work.sums + (slot - work.first_slot) * MAX_SUMS;
}

#if defined(TARGET_ABSENT) /* this build lacks the target, and its table is empty */
#define KERNEL(entry, body, type, sums) enum { entry##_sums = sizeof(&body) ? (sums) : 0 };
#define ENTRY(entry)       \
    {                      \
        NULL, entry##_sums \
    }
#else
#ifdef GPU_LAYOUT
#include "lib/device/kernel_cuda.cuh"
#else
#include "lib/device/kernel_cpu.h"
#endif
#define KERNEL(entry, body, type, sums) \
    enum { entry##_sums = (sums) };     \
    ENTRY_POINT(entry, body, type, sums)
#define ENTRY_ADDRESS(entry) ((void (*)(void))(entry))
#define ENTRY(entry)                       \
    {                                      \
        ENTRY_ADDRESS(entry), entry##_sums \
    }
#endif

#define JOINED(table, instance) table##_##instance
#define INSTANCE_NAME(table, instance) JOINED(table, instance)
#ifdef __cplusplus
#define KERNEL_TABLE(table) extern "C" const struct table INSTANCE_NAME(table, INSTANCE)
#else
#define KERNEL_TABLE(table) const struct table INSTANCE_NAME(table, INSTANCE)
#endif

#endif
