#include "lib/device/cuda.h"

#include "lib/device/cuda/copies.h"
#include "lib/device/cuda/graphs.h"
#include "lib/device/cuda/launches.h"
#include "lib/device/scalars.h"

#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *driver_function(struct device *device, const char *name)
{
    void *function = NULL;
#if CUDART_VERSION >= 12050
    const cudaError_t error =
        cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, NULL);
#else
    const cudaError_t error = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, NULL);
#endif
    gpu_check(device, error, "opening the driver");
    return function;
}

static bool can_use(struct device *device, const void *pointer, enum memory kind)
{
    const struct gpu *gpu = gpu_enter(device);
    struct cudaPointerAttributes found = {0};
    gpu_check(device, cudaPointerGetAttributes(&found, pointer), "looking at an array");
    return found.type == cudaMemoryTypeDevice ? kind == DEVICE_MEMORY && found.device == gpu->ordinal
                                              : kind == HOST_MEMORY || found.type == cudaMemoryTypeManaged;
}

static void drain_all(struct device *device)
{
    for (int stream = 0; stream < STREAMS; stream++)
        gpu_drain(device, stream);
}

static void *allocate(struct device *device, enum memory kind, size_t bytes)
{
    void *start = NULL;
    gpu_enter(device);
    if (device->watch.poll) /* CUDA may wait for the streams by itself, with nobody watching */
        drain_all(device);
    const cudaError_t error =
        kind == DEVICE_MEMORY ? cudaMalloc(&start, bytes) : cudaMallocHost(&start, bytes);
    if (error == cudaErrorMemoryAllocation)
        cudaGetLastError(); /* the pool reports this one, with the sizes */
    else
        gpu_check(device, error, "allocating memory");
    return error == cudaSuccess ? start : NULL;
}

/* Any graph may hold the address. */
static void release(struct device *device, enum memory kind, void *start)
{
    gpu_enter(device);
    drain_all(device);
    gpu_forget_runs(device);
    gpu_check(device, kind == DEVICE_MEMORY ? cudaFree(start) : cudaFreeHost(start), "freeing memory");
}

static void wait_for_all(struct device *device)
{
    gpu_enter(device);
    drain_all(device);
    gpu_check(device, cudaDeviceSynchronize(), "waiting for the GPU");
}

static void *lend_stream(struct device *device, enum stream stream)
{
    gpu_enter(device);
    return gpu_queue(device, stream);
}

static void mark(const char *range)
{
    if (range)
        nvtxRangePushA(range);
    else
        nvtxRangePop();
}

static void order(struct device *device, enum stream earlier, enum stream later)
{
    struct gpu *gpu = gpu_enter(device);
    cudaStream_t waiting = gpu_queue(device, later);
    gpu_check(device, cudaEventRecord(gpu->events[earlier], gpu->streams[earlier]), "recording an event");
    gpu_check(device, cudaStreamWaitEvent(waiting, gpu->events[earlier], 0), "ordering streams");
}

static void close_gpu(struct device *device)
{
    struct gpu *gpu = device->state;
    pool_release(&gpu->pool);
    for (int stream = 0; stream < STREAMS; stream++) {
        if (gpu->events[stream])
            cudaEventDestroy(gpu->events[stream]);
        if (gpu->streams[stream])
            cudaStreamDestroy(gpu->streams[stream]);
    }
    for (struct trial *trial = gpu->trials; trial < gpu->trials + MAX_TRIALS; trial++)
        for (int end = 0; end < 2; end++)
            if (trial->events[end])
                cudaEventDestroy(trial->events[end]);
    gpu_leave(device);
    free(gpu);
}

static void start_gpu(struct device *device)
{
    struct gpu *gpu = device->state;
    gpu->get_context = (int (*)(void **))driver_function(device, "cuCtxGetCurrent");
    gpu->set_context = (int (*)(void *))driver_function(device, "cuCtxSetCurrent");
    gpu_enter(device);
    struct cudaDeviceProp properties = {0};
    gpu_check(device, cudaGetDeviceProperties(&properties, gpu->ordinal), "describing the GPU");
    snprintf(device->name, sizeof device->name, "cuda (%s, sm_%d%d)", properties.name, properties.major,
             properties.minor);

    for (struct trial *trial = gpu->trials; trial < gpu->trials + MAX_TRIALS; trial++)
        for (int end = 0; end < 2; end++)
            gpu_check(device, cudaEventCreateWithFlags(&trial->events[end], cudaEventDefault),
                      "creating events");
    int priority[STREAMS] = {0};
    gpu_check(device, cudaDeviceGetStreamPriorityRange(&priority[COMPUTE_STREAM], &priority[HALO_STREAM]),
              "creating streams");
    for (int stream = 0; stream < STREAMS; stream++) {
        gpu_check(
            device,
            cudaStreamCreateWithPriority(&gpu->streams[stream], cudaStreamNonBlocking, priority[stream]),
            "creating streams");
        gpu_check(device, cudaEventCreateWithFlags(&gpu->events[stream], cudaEventDisableTiming),
                  "creating events");
    }
}

/* The old tree stays, since queued work and graphs may still use it. */
static void make_room_for_sums(struct device *device, int items)
{
    struct gpu *gpu = device->state;
    const struct sum_tree tree = sum_tree_create(&gpu->pool, items, MAX_COLUMNS);
    if (!device->status->code)
        gpu->tree = tree;
}

int cuda_open(struct device *device, int ordinal, int max_items)
{
    static const struct device_ops ops = {.allocate = allocate,
                                          .release = release,
                                          .clear = gpu_clear,
                                          .copy = gpu_copy,
                                          .transfer = gpu_transfer,
                                          .launch = gpu_launch,
                                          .make_room_for_sums = make_room_for_sums,
                                          .order = order,
                                          .wait = gpu_wait,
                                          .wait_for_all = wait_for_all,
                                          .lend_stream = lend_stream,
                                          .begin_run = gpu_begin_run,
                                          .end_run = gpu_end_run,
                                          .forget_runs = gpu_forget_runs,
                                          .poll_watch = gpu_poll_watch,
                                          .clock_stall = gpu_clock_stall,
                                          .mark = mark,
                                          .can_use = can_use,
                                          .leave = gpu_leave,
                                          .close = close_gpu};
    struct gpu *gpu = allocate_handle(device->status, sizeof *gpu);
    if (!gpu)
        return device->status->code;
    device->state = gpu;
    device->ops = &ops;
    gpu->pool.device = device;
    gpu->ordinal = ordinal;
    snprintf(device->name, sizeof device->name, "cuda");
    if (ordinal >= 0)
        start_gpu(device);

    device_allow_sums_over(device, max_items);
    gpu->staging = staging_create(&gpu->pool, max_items);
    return device->status->code;
}

int cuda_ordinal(const struct device *device)
{
    return ((const struct gpu *)device->state)->ordinal;
}

int cuda_device_count(const char **reason)
{
    int count = 0;
    const cudaError_t error = cudaGetDeviceCount(&count);
    *reason = error == cudaSuccess ? "no GPU was found" : cudaGetErrorString(error);
    return error == cudaSuccess ? count : 0;
}

struct gpu_identity cuda_identify(int ordinal)
{
    struct cudaDeviceProp properties;
    if (cudaGetDeviceProperties(&properties, ordinal) != cudaSuccess)
        return (struct gpu_identity){0};
    struct gpu_identity identity = {"", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID};
    memcpy(identity.uuid, properties.uuid.bytes, sizeof identity.uuid);
    return identity;
}

/* Since CUDA 12, selecting a GPU creates its context. */
bool cuda_select(int ordinal)
{
    const bool is_selected = cudaSetDevice(ordinal) == cudaSuccess;
    cudaGetLastError();
    return is_selected;
}

void cuda_deselect(void)
{
    cudaDeviceReset();
}

double cuda_free_memory(struct device *device)
{
    size_t free_bytes = 0, all_bytes;
    if (device->state && gpu_enter(device))
        gpu_check(device, cudaMemGetInfo(&free_bytes, &all_bytes), "describing the GPU");
    return (double)free_bytes;
}
