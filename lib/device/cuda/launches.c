#include "lib/device/cuda/launches.h"

static bool can_time(const struct gpu *gpu)
{
    return gpu->trial_count < MAX_TRIALS && !gpu->captured;
}

void gpu_launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                const struct launch_options *options)
{
    struct gpu *gpu = gpu_enter(device);
    cudaStream_t stream = gpu_queue(device, options->stream);
    if (options->sums) {
        arguments->totals = *options->sums;
        arguments->tree = options->tree ? *options->tree : gpu->tree;
    }

    const struct launch_kind kind = {.entry = kernel->entry,
                                     .items = arguments->count,
                                     .columns = arguments->columns.count,
                                     .max_threads = MAX_BLOCK_THREADS(options->precision == DOUBLE),
                                     .variant = options->variant};
    struct shape_search *search = NULL;
    const bool may_try = options->stream == COMPUTE_STREAM && can_time(gpu);
    const struct shape shape = options->block_items
                                   ? (struct shape){.width = options->block_items, .height = 1}
                                   : choose_shape(&gpu->searches, &kind, may_try ? &search : NULL);
    const dim3 block = {shape.width, shape.height, 1};
    const dim3 grid = {(kind.items + block.x - 1) / block.x * (kind.columns / block.y),
                       options->sets ? options->sets : 1, 1};

    struct trial *trial = search ? &gpu->trials[gpu->trial_count++] : NULL;
    if (trial) {
        trial->search = search;
        trial->shape = shape;
        gpu_check(device, cudaEventRecord(trial->events[0], stream), "recording an event");
    }
    device->counts.launches++;
    gpu_check(device,
              cudaLaunchKernel((const void *)kernel->entry, grid, block, (void *[]){arguments}, 0, stream),
              "launching a kernel");
    if (trial)
        gpu_check(device, cudaEventRecord(trial->events[1], stream), "recording an event");
}

void gpu_clock_stall(struct device *device, bool begins)
{
    struct gpu *gpu = gpu_enter(device);
    if (begins)
        gpu->stall = can_time(gpu) ? &gpu->trials[gpu->trial_count++] : NULL;
    if (!gpu->stall)
        return;
    gpu->stall->search = NULL;
    gpu_check(device, cudaEventRecord(gpu->stall->events[begins ? 0 : 1], gpu_queue(device, COMPUTE_STREAM)),
              "recording an event");
}

static void collect_trials(struct device *device)
{
    for (struct gpu *gpu = device->state; gpu->trial_count; gpu->trial_count--) {
        const struct trial *trial = &gpu->trials[gpu->trial_count - 1];
        float milliseconds;
        if (cudaEventElapsedTime(&milliseconds, trial->events[0], trial->events[1]) != cudaSuccess)
            continue;
        if (trial->search)
            record_trial(trial->search, trial->shape, milliseconds);
        else
            device->stalled_seconds += 1e-3 * milliseconds;
    }
}

void gpu_wait(struct device *device, enum stream stream)
{
    gpu_enter(device);
    gpu_drain(device, stream);
    if (stream == COMPUTE_STREAM)
        collect_trials(device);
}
