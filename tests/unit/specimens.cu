#include "tests/unit/specimens.h"

#include "lib/device/kernel.h"

#define EVERY_LANE 0xffffffffU

INLINE int thread_number()
{
    return (int)(blockIdx.x * blockDim.x + threadIdx.x);
}

static __global__ void shuffle(struct specimen_args a)
{
    const int n = thread_number();
    if (a.shuffle == SHUFFLE_FROM)
        a.out[n] = __shfl_sync(EVERY_LANE, n, a.distance, a.width);
    else if (a.shuffle == SHUFFLE_UP)
        a.out[n] = __shfl_up_sync(EVERY_LANE, n, a.distance, a.width);
    else if (a.shuffle == SHUFFLE_DOWN)
        a.out[n] = (int)__shfl_down_sync(EVERY_LANE, (double)n, a.distance, a.width);
    else
        a.out[n] = __shfl_xor_sync(EVERY_LANE, n, a.distance, a.width);
}

static __global__ void vote(struct specimen_args a)
{
    const int lane = (int)threadIdx.x % WARP;
    if (a.is_careless && lane == 1)
        __syncthreads();
    else if (lane % 2)
        a.out[thread_number()] = (int)__ballot_sync(EVERY_LANE, lane % 3);
}

static __global__ void reverse(struct specimen_args a)
{
    __shared__ int row[SPECIMEN_WIDTH];
    row[threadIdx.x] = a.in[thread_number()];
    if (!a.is_careless)
        __syncthreads();
    a.out[thread_number()] = row[SPECIMEN_WIDTH - 1 - threadIdx.x];
}

static __global__ void take_tickets(struct specimen_args a)
{
    a.out[thread_number()] = (int)atomicAdd(a.counter, 1U);
}

static __global__ void sum_blocks(struct specimen_args a)
{
    int *parts = a.out + 1;
    if (threadIdx.x)
        return;
    parts[blockIdx.x] = a.in[blockIdx.x];
    if (!a.is_careless)
        __threadfence();
    if (atomicInc(a.counter, gridDim.x - 1) < gridDim.x - 1)
        return;
    __threadfence();
    a.out[0] = 0;
    for (unsigned block = 0; block < gridDim.x; block++)
        a.out[0] += parts[block];
}

static __global__ void gather(struct specimen_args a)
{
    a.out[thread_number()] = a.in[thread_number() * a.distance];
}

static __global__ void scatter(struct specimen_args a)
{
    a.out[thread_number() / a.distance] = thread_number();
}

static __global__ void copy_vectors(struct specimen_args a)
{
    ((float4 *)a.out)[thread_number()] = ((const float4 *)a.in)[thread_number() * a.distance];
}

#define SPECIMEN(entry)         \
    {                           \
        ENTRY_ADDRESS(entry), 0 \
    }

KERNEL_TABLE(specimen_kernels) = {SPECIMEN(shuffle),      SPECIMEN(vote),        SPECIMEN(reverse),
                                  SPECIMEN(take_tickets), SPECIMEN(sum_blocks),  SPECIMEN(gather),
                                  SPECIMEN(scatter),      SPECIMEN(copy_vectors)};
