/* Entry points on a GPU, and the reduction: the only code that is CUDA's alone. Part of lib/device/kernel.h.
 */
#ifndef LIB_DEVICE_KERNEL_CUDA_CUH
#define LIB_DEVICE_KERNEL_CUDA_CUH

#include "lib/device/gpu_thread.h"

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

/* Sums climb a tree with 32 children to a node. The warp that delivers a node's last child adds them all up,
 * in a fixed order, and carries the result on; so one launch finishes the sum, whatever the shape of its
 * blocks. */
template <int SUMS> INLINE void reduce(const struct launch *launch, struct gpu_thread thread, double *sums)
{
    const unsigned everyone = 0xffffffffU;
    const int lane = thread.offset % WARP;
    int node = thread.offset / WARP, nodes = (launch->count + WARP - 1) / WARP;
    if (node >= nodes)
        return;
    for (int level = thread.slot * launch->nodes;;
         level += nodes, nodes = (nodes + WARP - 1) / WARP, node /= WARP) {
        UNROLL
        for (int i = 0; i < SUMS; i++) {
            UNROLL
            for (int distance = WARP / 2; distance > 0; distance /= 2)
                sums[i] += __shfl_down_sync(everyone, sums[i], distance);
        }
        volatile double *partials = launch->partials + (size_t)level * MAX_SUMS;
        volatile double *result =
            nodes == 1 ? launch->totals + thread.slot * MAX_SUMS : partials + node * MAX_SUMS;
        const int eldest = node - node % WARP, siblings = min(WARP, nodes - eldest);
        int is_last = false;
        if (lane == 0) {
            UNROLL
            for (int i = 0; i < SUMS; i++)
                result[i] = sums[i];
            /* The counter wraps to zero at its limit, ready for the next launch. */
            const unsigned limit = siblings - 1;
            if (nodes > 1)
                is_last = release_and_increment(launch->arrivals + level + eldest, limit) == limit;
        }
        if (!__shfl_sync(everyone, is_last, 0))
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
    const struct gpu_thread thread =
        gpu_thread_of(&a->launch, blockIdx.x, blockDim.x, blockDim.y, threadIdx.x, threadIdx.y);
    double sums[MAX_SUMS] = {0};
    if (thread.offset < a->launch.count)
        body(a, work{a->launch.first + thread.offset, thread.slot, thread.slot + 1, sums});
    if constexpr (SUMS > 0)
        if (a->launch.summing)
            reduce<SUMS>(&a->launch, thread, sums);
}

#define ENTRY_POINT(entry, body, type, sum_count)                                   \
    static __global__ void __launch_bounds__(MAX_BLOCK_THREADS(STORAGE_BITS == 64)) \
        entry(const __grid_constant__ type a)                                       \
    {                                                                               \
        run_thread<type, body, sum_count>(&a);                                      \
    }

#endif
