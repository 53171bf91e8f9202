/* Lets the host's C++ compiler take CUDA. The build includes this ahead of each kernel file, which then gets
 * the GPU's own entry points and reduction from lib/device/kernel_cuda.cuh.
 *
 * Kernels may use what is here. Shared memory has a fixed size, and fences and atomics reach the whole GPU.
 */
#ifndef SIMULATED_CUDA_LANGUAGE_H
#define SIMULATED_CUDA_LANGUAGE_H

#include <stdio.h>
#include <string.h>

extern "C" {
#include "tests/simulated/accesses.h"
#include "tests/simulated/profile.h"
}

#ifndef TRACED
#define TRACED false
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's */
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static /* one block runs at a time */

#define threadIdx (simulated_place.thread)
#define blockIdx (simulated_place.block)
#define blockDim (simulated_place.block_shape)
#define gridDim (simulated_place.grid_shape)

INLINE int min(int a, int b)
{
    return a < b ? a : b;
}

INLINE int max(int a, int b)
{
    return a > b ? a : b;
}

/* ---- Vector types: an assignment is one load and one store ---- */

#if TRACED
#define VECTOR_TYPE(name, bytes, ...)                                    \
    struct __attribute__((aligned(bytes), may_alias)) name {             \
        __VA_ARGS__;                                                     \
        name() = default;                                                \
        __attribute__((always_inline)) name(const name &other)           \
        {                                                                \
            *this = other;                                               \
        }                                                                \
        __attribute__((always_inline)) void operator=(const name &other) \
        {                                                                \
            trace_vector_copy(this, &other, bytes);                      \
        }                                                                \
    }
#else
#define VECTOR_TYPE(name, bytes, ...)                        \
    struct __attribute__((aligned(bytes), may_alias)) name { \
        __VA_ARGS__;                                         \
    }
#endif

VECTOR_TYPE(float2, 8, float x, y);
VECTOR_TYPE(float4, 16, float x, y, z, w);
VECTOR_TYPE(double2, 16, double x, y);

/* ---- Warps and blocks ---- */

INLINE int own_lane()
{
    return (int)(threadIdx.x % WARP);
}

template <typename T> INLINE T value_of_lane(unsigned mask, T value, int source)
{
    static_assert(sizeof(T) == 4 || sizeof(T) == 8, "CUDA shuffles numbers of 4 or 8 bytes");
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = simulated_shuffle(mask, bits, source);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* `width` cuts the warp into groups. A lane whose source would lie outside its group keeps its own value. */
template <typename T> INLINE T __shfl_sync(unsigned mask, T value, int source, int width = WARP)
{
    return value_of_lane(mask, value, (own_lane() & -width) + (source & (width - 1)));
}

template <typename T> INLINE T __shfl_up_sync(unsigned mask, T value, int distance, int width = WARP)
{
    return value_of_lane(mask, value, own_lane() - (own_lane() % width >= distance ? distance : 0));
}

template <typename T> INLINE T __shfl_down_sync(unsigned mask, T value, int distance, int width = WARP)
{
    return value_of_lane(mask, value, own_lane() + (own_lane() % width + distance < width ? distance : 0));
}

/* This one may read earlier groups too. */
template <typename T> INLINE T __shfl_xor_sync(unsigned mask, T value, int flipped, int width = WARP)
{
    const int source = own_lane() ^ flipped;
    return value_of_lane(mask, value, source / width <= own_lane() / width ? source : own_lane());
}

INLINE unsigned __ballot_sync(unsigned mask, int vote)
{
    return simulated_ballot(mask, vote);
}

INLINE void __syncwarp(unsigned mask = 0xffffffffU)
{
    simulated_sync_warp(mask);
}

INLINE void __syncthreads()
{
    simulated_sync_block();
}

/* ---- Fences and atomics. Threads take turns, so only the trace can tell them from plain code. ---- */

INLINE void __threadfence()
{
    trace_fence();
}

/* *address = change(*address); returns the old value. */
template <typename T, typename Change>
static __attribute__((no_sanitize("thread"))) T atomically(T *address, enum access access, Change change)
{
    trace_atomic(address, sizeof(T), access);
    const T old = *address;
    *address = change(old);
    return old;
}

template <typename T, typename Value> INLINE T atomicAdd(T *address, Value value)
{
    return atomically(address, ATOMIC, [=](T old) { return old + (T)value; });
}

template <typename T, typename Value> INLINE T atomicMax(T *address, Value value)
{
    return atomically(address, ATOMIC, [=](T old) { return old > (T)value ? old : (T)value; });
}

template <typename T, typename Value> INLINE T atomicExch(T *address, Value value)
{
    return atomically(address, ATOMIC, [=](T) { return (T)value; });
}

template <typename T, typename Value> INLINE T atomicCAS(T *address, Value expected, Value value)
{
    return atomically(address, ATOMIC, [=](T old) { return old == (T)expected ? (T)value : old; });
}

INLINE unsigned atomicInc(unsigned *address, unsigned limit, enum access access = ATOMIC)
{
    return atomically(address, access, [=](unsigned old) { return old >= limit ? 0 : old + 1; });
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* One instruction of PTX in lib/device/kernel_cuda.cuh. */
INLINE unsigned release_and_increment(unsigned *counter, unsigned limit)
{
    return atomicInc(counter, limit, RELEASING_ATOMIC);
}

/* ---- What nvcc tells the runtime of each entry point ---- */

#include "lib/device/kernel.h"

template <typename Arguments, void (*entry)(Arguments)> static void call_entry(const void *arguments)
{
    entry(*(const Arguments *)arguments);
}

template <auto entry, typename Arguments>
static auto registered(void (*)(Arguments), const char *file, const char *name)
{
    static struct simulated_kernel kernel;
    if (!kernel.call) {
        kernel = {file,
                  name,
                  STORAGE_BITS,
                  call_entry<Arguments, entry>,
                  sizeof(Arguments),
                  MAX_BLOCK_THREADS(STORAGE_BITS == 64),
                  TRACED};
        profile_add_kernel(&kernel);
    }
    return (void (*)(void)) & kernel;
}

#undef ENTRY_ADDRESS
#define ENTRY_ADDRESS(entry) registered<entry>(entry, __FILE__, #entry)

#endif
