#include "lib/device/cuda/gpu.h"

/* A call blocks once CUDA's queue is full, at about a thousand. A watch could not be polled then. */
enum { MAX_WATCHED_BACKLOG = 512 };

void gpu_poll_watch(struct device *device)
{
    const struct gpu *gpu = device->state;
    if (device->watch.poll && !gpu->captured)
        device->watch.poll(device->watch.self);
}

void gpu_check(struct device *device, cudaError_t error, const char *doing)
{
    if (error == cudaSuccess)
        return;
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction)
        status_fail(device->status, MACHINE_FAILED,
                    "this build has no code for %s: configure with --with-cuda-arch", device->name);
    else
        status_fail(device->status, MACHINE_FAILED, "CUDA failed while %s: %s", doing,
                    cudaGetErrorString(error));
    if (!device->is_broken) {
        device->is_broken = true;
        gpu_poll_watch(device);
    }
}

struct gpu *gpu_enter(struct device *device)
{
    struct gpu *gpu = device->state;
    if (!gpu->has_taken_over && gpu->get_context)
        gpu->has_taken_over = !gpu->get_context(&gpu->callers_context);
    gpu_check(device, cudaSetDevice(gpu->ordinal), "selecting the GPU");
    return gpu;
}

void gpu_leave(struct device *device)
{
    struct gpu *gpu = device->state;
    if (gpu->has_taken_over && gpu->callers_context && gpu->set_context)
        gpu->set_context(gpu->callers_context);
    gpu->has_taken_over = false;
}

cudaStream_t gpu_queue(struct device *device, enum stream stream)
{
    struct gpu *gpu = device->state;
    if (!gpu->captured && ++gpu->backlog > MAX_WATCHED_BACKLOG && device->watch.poll)
        gpu_drain(device, COMPUTE_STREAM);
    gpu->is_busy[stream] = true;
    return gpu->streams[stream];
}

static cudaError_t wait_and_watch(struct device *device, cudaStream_t stream)
{
    cudaError_t state;
    while ((state = cudaStreamQuery(stream)) == cudaErrorNotReady)
        gpu_poll_watch(device);
    cudaGetLastError(); /* or a caller that shares the runtime would find "not ready" there */
    return state;
}

void gpu_drain(struct device *device, enum stream stream)
{
    struct gpu *gpu = device->state;
    if (stream == COMPUTE_STREAM)
        gpu->backlog = 0;
    if (!gpu->is_busy[stream])
        return;
    gpu->is_busy[stream] = false;
    device->counts.host_waits++;
    cudaStream_t queue = gpu->streams[stream];
    gpu_check(device, device->watch.poll ? wait_and_watch(device, queue) : cudaStreamSynchronize(queue),
              "running kernels");
}
