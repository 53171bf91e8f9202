/* The rest of the simulated device's runtime: launches, copies, clocks and the choice of a GPU. */
#include "tests/simulated/control.h"
#include "tests/simulated/graphs.h"
#include "tests/simulated/memory.h"

#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>

struct simulated_controls simulated = {.seed = 1, .gpus = 1};

enum { MAX_ARGUMENT_BYTES = 4096 };

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    if (simulated_is_device_memory(to, bytes) != (kind == cudaMemcpyHostToDevice) ||
        simulated_is_device_memory(from, bytes) != (kind == cudaMemcpyDeviceToHost))
        return cudaErrorInvalidValue;
    if (kind == cudaMemcpyHostToDevice)
        simulated.last_upload_at = wall_seconds();
    *(kind == cudaMemcpyHostToDevice ? &simulated.bytes_to_device : &simulated.bytes_to_host) +=
        (int64_t)bytes;
    return enqueue(stream, &(struct operation){.kind = COPY, .to = to, .from = from, .bytes = bytes}, NULL,
                   0);
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes, cudaStream_t stream)
{
    if (!simulated_is_device_memory(to, bytes))
        return cudaErrorInvalidValue;
    return enqueue(stream, &(struct operation){.kind = FILL, .to = to, .value = value, .bytes = bytes}, NULL,
                   0);
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream)
{
    struct simulated_kernel *code = (struct simulated_kernel *)kernel;
    if (simulated.launches_to_failure > 0 && --simulated.launches_to_failure == 0)
        return cudaErrorLaunchFailure;
    if (!grid.x || !grid.y || grid.z * block.z != 1 || block.x % WARP ||
        block.x * block.y > code->max_threads || shared_bytes || code->argument_bytes > MAX_ARGUMENT_BYTES)
        return cudaErrorInvalidConfiguration;
    simulated.block_widths |= 1U << block.x / WARP;
    const struct simulated_launch launch = {.kernel = code, .grid = grid, .shape = block};
    return enqueue(stream, &(struct operation){.kind = KERNEL, .launch = launch}, arguments[0],
                   code->argument_bytes);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = flags <= cudaEventDisableTiming ? calloc(1, sizeof **event) : NULL;
    return *event ? cudaSuccess : cudaErrorInvalidValue;
}

/* Timings are noise, so every seed settles on other launch shapes. */
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
    if (start->graph || end->graph)
        return cudaErrorStreamCaptureUnsupported;
    *milliseconds = (float)rand_r(&simulated.seed);
    return start->stream && end->stream && end->stream->done >= end->operations ? cudaSuccess
                                                                                : cudaErrorNotReady;
}

int nvtxRangePushA(const char *name)
{
    simulated.iterations += !strcmp(name, "iteration");
    return simulated.open_ranges++;
}

int nvtxRangePop(void)
{
    return --simulated.open_ranges;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    free(event);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = simulated.gpus;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (device < 0 || device >= simulated.gpus)
        return cudaErrorInvalidValue;
    simulated.current_gpu = device;
    simulated.gpus_in_use |= 1U << device % 32;
    return cudaSuccess;
}

cudaError_t cudaDeviceReset(void)
{
    simulated.gpus_in_use &= ~(1U << simulated.current_gpu % 32);
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = simulated.current_gpu;
    return cudaSuccess;
}

static char contexts[64]; /* one for each GPU */

static int get_context(void **context)
{
    *context = &contexts[simulated.current_gpu];
    return 0;
}

static int set_context(void *context)
{
    simulated.current_gpu = (int)((char *)context - contexts);
    return 0;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags, void *result)
{
    *function = !strcmp(name, "cuCtxGetCurrent")   ? (void *)get_context
                : !strcmp(name, "cuCtxSetCurrent") ? (void *)set_context
                                                   : NULL;
    return version <= CUDART_VERSION && !flags && !result ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){"simulated", 9, 0, {{(char)(device + 1)}}, .pciBusID = device + 1};
    return device >= 0 && device < simulated.gpus ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    *least = 0;
    *greatest = HIGH_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error)
{
    if (error == cudaErrorLaunchFailure && *simulated.fault)
        return simulated.fault;
    if (error == cudaErrorStreamCaptureUnsupported || error == cudaErrorStreamCaptureUnjoined)
        return "a rule of stream capture was broken";
    return error == cudaErrorLaunchFailure ? "unspecified launch failure" : "simulated error";
}
