/* A GPU as a device, through the CUDA runtime's C interface. */
#include "lib/device/cuda.h"

#include "lib/device/launch_shapes.h"
#include "lib/device/pool.h"
#include "lib/device/record_sizes.h"

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Launches whose sums can wait on the GPU; one more makes the host wait. */
enum { MAX_PENDING = 8 };

struct pending_sums {
    struct sums *destination;
    struct columns columns;
    int sums;
};

/* Launches that try out a shape, and stalls, that can be timed between two waits. */
enum { MAX_TRIALS = 64 };

struct trial {
    struct shape_search *search; /* NULL for a stall */
    struct shape shape;
    cudaEvent_t events[2];
};

/* Two pinned buffers, through which copies of ordinary host memory pass. The host fills or empties one while
 * the GPU copies the other. */
struct staging {
    char *buffers[2];
    size_t bytes; /* of each */
};

struct gpu {
    struct pool pool;
    struct staging staging;
    int ordinal;
    cudaStream_t streams[STREAMS];
    bool is_busy[STREAMS]; /* it has been given work since the host last waited for it */
    cudaEvent_t events[STREAMS];
    int nodes;
    double *partials;
    unsigned *arrivals;
    struct sums *totals, *host_totals; /* [MAX_PENDING], by slot */
    struct pending_sums pending[MAX_PENDING];
    int pending_count;
    struct shape_searches searches;
    struct trial trials[MAX_TRIALS];
    int trial_count;
    struct trial *stall; /* the one that has begun, if it is timed */
    /* cuCtxGetCurrent and cuCtxSetCurrent. The runtime cannot tell GPU 0 from none, and going back to an
     * unused GPU would take memory there. */
    int (*get_context)(void **), (*set_context)(void *);
    void *callers_context;
    bool has_taken_over;
};

static void check(struct device *device, cudaError_t error, const char *doing)
{
    if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction)
        status_fail(device->status, MACHINE_FAILED,
                    "this build has no code for %s: configure with --with-cuda-arch", device->name);
    else if (error != cudaSuccess)
        status_fail(device->status, MACHINE_FAILED, "CUDA failed while %s: %s", doing,
                    cudaGetErrorString(error));
}

/* The current device belongs to the thread, and the caller or another context may have changed it. */
static struct gpu *make_current(struct device *device)
{
    struct gpu *gpu = device->state;
    if (!gpu->has_taken_over && gpu->get_context)
        gpu->has_taken_over = !gpu->get_context(&gpu->callers_context);
    check(device, cudaSetDevice(gpu->ordinal), "selecting the GPU");
    return gpu;
}

static void leave(struct device *device)
{
    struct gpu *gpu = device->state;
    if (gpu->has_taken_over && gpu->callers_context && gpu->set_context)
        gpu->set_context(gpu->callers_context);
    gpu->has_taken_over = false;
}

/* The stream, for a call that queues work in it. */
static cudaStream_t queue(struct gpu *gpu, enum stream stream)
{
    gpu->is_busy[stream] = true;
    return gpu->streams[stream];
}

static void drain(struct device *device, enum stream stream)
{
    struct gpu *gpu = device->state;
    if (!gpu->is_busy[stream])
        return;
    gpu->is_busy[stream] = false;
    device->counts.host_waits++;
    check(device, cudaStreamSynchronize(gpu->streams[stream]), "running kernels");
}

static void *driver_function(struct device *device, const char *name)
{
    void *function = NULL;
#if CUDART_VERSION >= 12050
    const cudaError_t error =
        cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, NULL);
#else
    const cudaError_t error = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, NULL);
#endif
    check(device, error, "opening the driver");
    return function;
}

static bool can_use(struct device *device, const void *pointer, enum memory kind)
{
    const struct gpu *gpu = make_current(device);
    struct cudaPointerAttributes found = {0};
    check(device, cudaPointerGetAttributes(&found, pointer), "looking at an array");
    return found.type == cudaMemoryTypeDevice ? kind == DEVICE_MEMORY && found.device == gpu->ordinal
                                              : kind == HOST_MEMORY || found.type == cudaMemoryTypeManaged;
}

static void *allocate(struct device *device, enum memory kind, size_t bytes)
{
    void *start = NULL;
    make_current(device);
    const cudaError_t error =
        kind == DEVICE_MEMORY ? cudaMalloc(&start, bytes) : cudaMallocHost(&start, bytes);
    if (error == cudaErrorMemoryAllocation)
        cudaGetLastError(); /* the pool reports this one, with the sizes */
    else
        check(device, error, "allocating memory");
    return error == cudaSuccess ? start : NULL;
}

static void copy(struct device *device, enum stream stream, enum copy_direction direction, void *to,
                 const void *from, size_t bytes)
{
    struct gpu *gpu = make_current(device);
    *(direction == TO_DEVICE ? &device->counts.bytes_to_device : &device->counts.bytes_to_host) +=
        (int64_t)bytes;
    const enum cudaMemcpyKind kind = direction == TO_DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    check(device, cudaMemcpyAsync(to, from, bytes, kind, queue(gpu, stream)), "copying");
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

static void wait_for(struct device *device, enum stream stream)
{
    struct gpu *gpu = make_current(device);
    const int count = stream == COMPUTE_STREAM ? gpu->pending_count : 0;
    if (count)
        copy(device, stream, TO_HOST, gpu->host_totals, gpu->totals, count * sizeof(struct sums));
    drain(device, stream);
    gpu->pending_count -= count;
    if (stream == COMPUTE_STREAM)
        collect_trials(device);
    /* After a failure the callers have returned, and the destinations may be gone. */
    for (int n = 0; n < count && !device->status->code; n++) {
        const struct pending_sums *pending = &gpu->pending[n];
        for (int slot = 0; slot < pending->columns.count; slot++)
            for (int i = 0; i < pending->sums; i++)
                pending->destination->of[pending->columns.index[slot]][i] += gpu->host_totals[n].of[slot][i];
    }
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* The last piece is still under way on return. */
static void upload(struct device *device, const struct staging *staging, char *to, const char *from,
                   size_t bytes)
{
    int turn = 0;
    for (size_t done = 0; done < bytes && !device->status->code; done += staging->bytes, turn = !turn) {
        const size_t piece = smaller(bytes - done, staging->bytes);
        memcpy(staging->buffers[turn], from + done, piece);
        if (done > 0)
            drain(device, COMPUTE_STREAM); /* which frees the other buffer for the next piece */
        copy(device, COMPUTE_STREAM, TO_DEVICE, to + done, staging->buffers[turn], piece);
    }
}

static void download(struct device *device, const struct staging *staging, char *to, const char *from,
                     size_t bytes)
{
    int turn = 0;
    copy(device, COMPUTE_STREAM, TO_HOST, staging->buffers[turn], from, smaller(bytes, staging->bytes));
    for (size_t done = 0; done < bytes; done += staging->bytes, turn = !turn) {
        const size_t piece = smaller(bytes - done, staging->bytes), next = done + piece;
        wait_for(device, COMPUTE_STREAM);
        if (device->status->code)
            return;
        if (next < bytes)
            copy(device, COMPUTE_STREAM, TO_HOST, staging->buffers[!turn], from + next,
                 smaller(bytes - next, staging->bytes));
        memcpy(to + done, staging->buffers[turn], piece);
    }
}

static void transfer(struct device *device, enum copy_direction direction, void *to, const void *from,
                     size_t bytes)
{
    const struct gpu *gpu = make_current(device);
    if (direction == TO_DEVICE)
        upload(device, &gpu->staging, to, from, bytes);
    else
        download(device, &gpu->staging, to, from, bytes);
}

static void release(struct device *device, enum memory kind, void *start)
{
    make_current(device);
    for (int stream = 0; stream < STREAMS; stream++)
        drain(device, stream);
    check(device, kind == DEVICE_MEMORY ? cudaFree(start) : cudaFreeHost(start), "freeing memory");
}

static void launch_in_a_shape(struct device *device, const struct kernel *kernel, struct launch *arguments,
                              const struct launch_options *options)
{
    struct gpu *gpu = device->state;
    cudaStream_t stream = queue(gpu, options->stream);
    const struct launch_kind kind = {kernel->entry, arguments->count, arguments->columns.count,
                                     MAX_BLOCK_THREADS(options->precision == DOUBLE), options->variant};
    struct shape_search *search = NULL;
    const bool can_time = options->stream == COMPUTE_STREAM && gpu->trial_count < MAX_TRIALS;
    const struct shape shape = choose_shape(&gpu->searches, &kind, can_time ? &search : NULL);
    struct trial *trial = search ? &gpu->trials[gpu->trial_count++] : NULL;
    const dim3 block = {shape.width, shape.height, 1};
    const dim3 grid = {(kind.items + block.x - 1) / block.x * (kind.columns / block.y), 1, 1};
    if (trial) {
        trial->search = search;
        trial->shape = shape;
        check(device, cudaEventRecord(trial->events[0], stream), "recording an event");
    }
    device->counts.launches++;
    check(device,
          cudaLaunchKernel((const void *)kernel->entry, grid, block, (void *[]){arguments}, 0, stream),
          "launching a kernel");
    if (trial)
        check(device, cudaEventRecord(trial->events[1], stream), "recording an event");
}

static void launch(struct device *device, const struct kernel *kernel, struct launch *arguments,
                   const struct launch_options *options)
{
    struct gpu *gpu = make_current(device);
    if (options->sums) {
        if (gpu->pending_count == MAX_PENDING)
            wait_for(device, COMPUTE_STREAM);
        arguments->nodes = gpu->nodes;
        arguments->partials = gpu->partials;
        arguments->arrivals = gpu->arrivals;
        arguments->totals = (double *)(gpu->totals + gpu->pending_count);
        gpu->pending[gpu->pending_count++] =
            (struct pending_sums){options->sums, arguments->columns, kernel->sums};
    }
    launch_in_a_shape(device, kernel, arguments, options);
}

static void clock_stall(struct device *device, bool begins)
{
    struct gpu *gpu = make_current(device);
    if (begins)
        gpu->stall = gpu->trial_count < MAX_TRIALS ? &gpu->trials[gpu->trial_count++] : NULL;
    if (!gpu->stall)
        return;
    gpu->stall->search = NULL;
    check(device, cudaEventRecord(gpu->stall->events[!begins], queue(gpu, COMPUTE_STREAM)),
          "recording an event");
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
    struct gpu *gpu = make_current(device);
    check(device, cudaEventRecord(gpu->events[earlier], gpu->streams[earlier]), "recording an event");
    check(device, cudaStreamWaitEvent(queue(gpu, later), gpu->events[earlier], 0), "ordering streams");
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
    for (int n = 0; n < 2 * MAX_TRIALS; n++)
        if (gpu->trials[n / 2].events[n % 2])
            cudaEventDestroy(gpu->trials[n / 2].events[n % 2]);
    leave(device);
    free(gpu);
}

static void start_gpu(struct device *device)
{
    struct gpu *gpu = device->state;
    gpu->get_context = (int (*)(void **))driver_function(device, "cuCtxGetCurrent");
    gpu->set_context = (int (*)(void *))driver_function(device, "cuCtxSetCurrent");
    make_current(device);
    struct cudaDeviceProp properties = {0};
    check(device, cudaGetDeviceProperties(&properties, gpu->ordinal), "describing the GPU");
    snprintf(device->name, sizeof device->name, "cuda (%s, sm_%d%d)", properties.name, properties.major,
             properties.minor);

    for (int n = 0; n < 2 * MAX_TRIALS; n++)
        check(device, cudaEventCreateWithFlags(&gpu->trials[n / 2].events[n % 2], cudaEventDefault),
              "creating events");
    int priority[STREAMS] = {0};
    check(device, cudaDeviceGetStreamPriorityRange(&priority[COMPUTE_STREAM], &priority[HALO_STREAM]),
          "creating streams");
    for (int stream = 0; stream < STREAMS; stream++) {
        check(device,
              cudaStreamCreateWithPriority(&gpu->streams[stream], cudaStreamNonBlocking, priority[stream]),
              "creating streams");
        check(device, cudaEventCreateWithFlags(&gpu->events[stream], cudaEventDisableTiming),
              "creating events");
    }
}

static void clear(struct device *device, void *start, size_t bytes)
{
    struct gpu *gpu = make_current(device);
    check(device, cudaMemsetAsync(start, 0, bytes, queue(gpu, COMPUTE_STREAM)), "clearing memory");
}

/* A small lattice needs no more than holds a spinor in double precision on each of its sites. */
static struct staging take_staging(struct pool *pool, int max_items)
{
    enum { MAX_BYTES = 4 << 20 };
    struct staging staging = {.bytes = smaller(2 * (size_t)max_items * sizeof(double[SPINOR][2]), MAX_BYTES)};
    for (int turn = 0; turn < 2; turn++)
        staging.buffers[turn] = pool_take(pool, PINNED_MEMORY, staging.bytes);
    return staging;
}

int cuda_open(struct device *device, int ordinal, int max_items)
{
    static const struct device_ops ops = {.allocate = allocate,
                                          .release = release,
                                          .clear = clear,
                                          .copy = copy,
                                          .transfer = transfer,
                                          .launch = launch,
                                          .order = order,
                                          .wait = wait_for,
                                          .clock_stall = clock_stall,
                                          .mark = mark,
                                          .can_use = can_use,
                                          .leave = leave,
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

    for (int level = max_items; level > 1; gpu->nodes += level)
        level = (level + WARP - 1) / WARP;
    const size_t counters = (size_t)gpu->nodes * MAX_COLUMNS;
    gpu->partials = pool_take(&gpu->pool, DEVICE_MEMORY, counters * MAX_SUMS * sizeof(double));
    gpu->arrivals = pool_take_zeroed(&gpu->pool, counters * sizeof(unsigned));
    gpu->totals = pool_take_zeroed(&gpu->pool, MAX_PENDING * sizeof(struct sums)); /* copied whole */
    gpu->host_totals = pool_take(&gpu->pool, PINNED_MEMORY, MAX_PENDING * sizeof(struct sums));
    gpu->staging = take_staging(&gpu->pool, max_items);
    return device->status->code;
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
    if (device->state && make_current(device))
        check(device, cudaMemGetInfo(&free_bytes, &all_bytes), "describing the GPU");
    return (double)free_bytes;
}
