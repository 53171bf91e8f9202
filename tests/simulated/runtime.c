/* The simulated device's streams, events and launches. */
#include "tests/simulated/accesses.h"
#include "tests/simulated/control.h"
#include "tests/simulated/memory.h"
#include "tests/simulated/profile.h"

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
#include <string.h>

struct simulated_controls simulated = {.seed = 1, .gpus = 1};

enum { HIGH_PRIORITY = -1, MAX_ARGUMENT_BYTES = 4096 };

struct simulated_event {
    cudaStream_t stream;
    long operations; /* of that stream, which must be done */
};

struct operation {
    struct operation *next;
    enum { WAIT, COPY, FILL, KERNEL } kind;
    struct simulated_event awaited;
    void *to;
    const void *from;
    size_t bytes;
    int value;
    struct simulated_launch launch;
    max_align_t arguments[];
};

static struct simulated_stream {
    struct simulated_stream *next;
    struct operation *first, **end;
    long queued, done;
    int priority;
} * streams;

static bool is_blocked(cudaStream_t stream)
{
    const struct operation *head = stream->first;
    return head->kind == WAIT && head->awaited.stream->done < head->awaited.operations;
}

static cudaError_t standing_error(void)
{
    return *simulated.fault ? cudaErrorLaunchFailure : cudaSuccess;
}

static void run(struct operation *operation)
{
    operation->launch.arguments = operation->arguments;
    if (operation->bytes && kernels_are_traced())
        trace_transfer(operation->to, operation->from, operation->bytes);
    if (operation->kind == COPY)
        memcpy(operation->to, operation->from, operation->bytes);
    else if (operation->kind == FILL)
        memset(operation->to, operation->value, operation->bytes);
    else if (operation->kind == KERNEL)
        run_launch(&operation->launch);
}

static void run_first(cudaStream_t stream)
{
    struct operation *operation = stream->first;
    if (!standing_error())
        run(operation);
    stream->first = operation->next;
    if (!stream->first)
        stream->end = &stream->first;
    stream->done++;
    free(operation);
}

/* Runs what `stream` needs and, now and then, what another stream is free to do. */
cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    simulated.host_waits++;
    if (!stream || !stream->first ||
        (simulated.removed_wait == HOST_FOR_HALO && stream->priority == HIGH_PRIORITY))
        return standing_error();
    while (stream->first) {
        cudaStream_t chosen = stream;
        while (is_blocked(chosen))
            chosen = chosen->first->awaited.stream;
        for (cudaStream_t other = streams; other; other = other->next)
            if (other->first && !is_blocked(other) && rand_r(&simulated.seed) % 4 == 0)
                chosen = other;
        run_first(chosen);
    }
    return standing_error();
}

static cudaError_t enqueue(cudaStream_t stream, const struct operation *model, const void *arguments,
                           size_t bytes)
{
    struct operation *operation = malloc(sizeof *operation + bytes);
    if (!operation)
        return cudaErrorMemoryAllocation;
    *operation = *model;
    operation->to = simulated_reach(model->to);
    operation->from = simulated_reach(model->from);
    if (bytes)
        memcpy(operation->arguments, arguments, bytes);
    for (size_t at = 0; at + sizeof(void *) <= bytes; at += sizeof(void *)) { /* any word may be a pointer */
        void *word;
        memcpy(&word, (const char *)arguments + at, sizeof word);
        word = simulated_reach(word);
        memcpy((char *)operation->arguments + at, &word, sizeof word);
    }
    *stream->end = operation;
    stream->end = &operation->next;
    stream->queued++;
    return cudaSuccess;
}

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
    if (!grid.x || grid.y * grid.z * block.z != 1 || block.x % WARP ||
        block.x * block.y > code->max_threads || shared_bytes || code->argument_bytes > MAX_ARGUMENT_BYTES)
        return cudaErrorInvalidConfiguration;
    simulated.launches++;
    simulated.block_widths |= 1U << block.x / WARP;
    const struct simulated_launch launch = {.kernel = code, .blocks = grid.x, .shape = block};
    return enqueue(stream, &(struct operation){.kind = KERNEL, .launch = launch}, arguments[0],
                   code->argument_bytes);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    *event = (struct simulated_event){stream, stream->queued};
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    if (flags)
        return cudaErrorInvalidValue;
    if (!event->stream ||
        simulated.removed_wait == (stream->priority == HIGH_PRIORITY ? HALO_FOR_COMPUTE : COMPUTE_FOR_HALO))
        return cudaSuccess;
    return enqueue(stream, &(struct operation){.kind = WAIT, .awaited = *event}, NULL, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority)
{
    *stream = flags == cudaStreamNonBlocking ? malloc(sizeof **stream) : NULL;
    if (!*stream)
        return cudaErrorInvalidValue;
    **stream = (struct simulated_stream){.next = streams, .end = &(*stream)->first, .priority = priority};
    streams = *stream;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    cudaStream_t *link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    const bool idle = !stream->first;
    free(stream);
    return idle ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    *event = flags <= cudaEventDisableTiming ? calloc(1, sizeof **event) : NULL;
    return *event ? cudaSuccess : cudaErrorInvalidValue;
}

/* Timings are noise, so every seed settles on other launch shapes. */
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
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
    return error == cudaErrorLaunchFailure ? "unspecified launch failure" : "simulated error";
}
