/* Entry points on a GPU, and the reduction: the only code that is CUDA's alone. Part of lib/device/kernel.h.
 */
#ifndef LIB_DEVICE_KERNEL_CUDA_CUH
#define LIB_DEVICE_KERNEL_CUDA_CUH

#include "lib/device/gpu_thread.h"

#define ALL_LANES 0xffffffffU

#ifdef __NVCC__ /* the simulated device has its own, as it has of CUDA's functions */
/* atomicInc, after this thread's earlier stores. With __threadfence in place of the release, each warp would
 * also empty the L1 cache, through which columns share links. */
INLINE unsigned release_and_increment(unsigned *counter, unsigned limit)
{
    unsigned old;
    asm volatile("atom.release.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(old)
                 : "l"(__cvta_generic_to_global(counter)), "r"(limit)
                 : "memory");
    return old;
}
#endif

/* Adds up COUNT numbers over the lanes that differ in the bits from DISTANCE down, always in the same pairs.
 * At each step a lane keeps half of its numbers and passes its partner the others, so five sums take eight
 * shuffles and not 25. In the end sums[0] is a whole sum. Returns which, or one from COUNT on if the lane has
 * none. */
template <int COUNT, int DISTANCE> INLINE int fold(double *sums, int lane)
{
    if constexpr (DISTANCE == 0) {
        return 0;
    } else {
        constexpr int KEPT = (COUNT + 1) / 2;
        const bool is_upper = lane & DISTANCE;
        UNROLL
        for (int i = 0; i < KEPT; i++) {
            const double lower = sums[i], upper = i + KEPT < COUNT ? sums[i + KEPT] : 0;
            const double passed = __shfl_xor_sync(ALL_LANES, is_upper ? lower : upper, DISTANCE);
            sums[i] = (is_upper ? upper : lower) + passed;
        }
        const int index = fold<KEPT, DISTANCE / 2>(sums, lane);
        return index >= KEPT ? COUNT : is_upper ? KEPT + index : index;
    }
}

/* Sums climb a tree with 32 children to a node. The warp that delivers a node's last child adds them all up,
 * in a fixed order, and carries the result on; so one launch finishes the sum, whatever the shape of its
 * blocks. */
template <int SUMS>
INLINE void reduce(const struct launch *launch, struct gpu_thread thread, int set, double *sums)
{
    const int lane = thread.offset % WARP;
    int node = thread.offset / WARP, nodes = (launch->count + WARP - 1) / WARP;
    if (node >= nodes)
        return;
    for (int level = (set * launch->columns.count + thread.slot) * launch->tree.nodes;;
         level += nodes, nodes = (nodes + WARP - 1) / WARP, node /= WARP) {
        const int index = fold<SUMS, WARP / 2>(sums, lane);
        if (nodes == 1) {
            const int place = set * SUMS + index;
            if (index < SUMS && place < launch->totals.count)
                scalars_of(launch->totals, launch->columns.index[thread.slot])[place] += sums[0];
            return;
        }

        volatile double *partials = launch->tree.partials + (size_t)level * MAX_SUMS;
        if (index < SUMS)
            partials[node * MAX_SUMS + index] = sums[0];
        __syncwarp(); /* so that lane 0 releases the stores of all */

        /* The counter wraps to zero at its limit, ready for the next launch. */
        const int eldest = node - node % WARP, siblings = min(WARP, nodes - eldest);
        const unsigned limit = siblings - 1;
        int is_last = false;
        if (lane == 0)
            is_last = release_and_increment(launch->tree.arrivals + level + eldest, limit) == limit;
        if (!__shfl_sync(ALL_LANES, is_last, 0))
            return;

        __threadfence(); /* lane 0 now sees the siblings' sums, */
        __syncwarp();    /* and so do the other lanes */
        UNROLL
        for (int i = 0; i < SUMS; i++)
            sums[i] = lane < siblings ? partials[(eldest + lane) * MAX_SUMS + i] : 0;
    }
}

template <typename Args, void (*body)(const Args *, struct work), int SUMS>
INLINE void run_thread(const Args *a)
{
    const struct launch *launch = (const struct launch *)a;
    const struct gpu_thread thread =
        gpu_thread_of(launch, blockIdx.x, blockDim.x, blockDim.y, threadIdx.x, threadIdx.y);
    const int set = (int)blockIdx.y;
    if (launch->columns.gate && !launch->columns.gate[launch->columns.index[thread.slot]])
        return; /* with its whole warp, which has one column */

    double sums[MAX_SUMS] = {0};
    if (thread.offset < launch->count)
        body(a, work{launch->first + thread.offset, thread.slot, thread.slot + 1, set, sums});
    if constexpr (SUMS > 0)
        if (launch->summing)
            reduce<SUMS>(launch, thread, set, sums);
}

#define BOUNDED_ENTRY_POINT(entry, body, type, sum_count, bound)       \
    static __global__ void bound entry(const __grid_constant__ type a) \
    {                                                                  \
        run_thread<type, body, sum_count>(&a);                         \
    }

#define FITS_LARGEST_BLOCK __launch_bounds__(MAX_BLOCK_THREADS(STORAGE_BITS == 64))
#define ENTRY_POINT(entry, body, type, sum_count) \
    BOUNDED_ENTRY_POINT(entry, body, type, sum_count, FITS_LARGEST_BLOCK)

#if defined(__NVCC__) && 100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__ >= 1204
#define FITS_REGISTERS(count) __maxnreg__(count)
#else
#define FITS_REGISTERS(count) FITS_LARGEST_BLOCK
#endif

/* A KERNEL with fewer registers than the largest block would leave it, so that more warps run at once. The
 * compiler also takes the number as leave to use them all, and issues its loads earlier. */
#define LEAN_KERNEL(entry, body, type, sums, registers) \
    enum { entry##_sums = (sums) };                     \
    BOUNDED_ENTRY_POINT(entry, body, type, sums, FITS_REGISTERS(registers))

#endif
