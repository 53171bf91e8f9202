/* What the files of this folder share: the state of a GPU, its errors, and its streams. They use the C
 * interface of CUDA's runtime. */
#ifndef LIB_DEVICE_CUDA_GPU_H
#define LIB_DEVICE_CUDA_GPU_H

#include "lib/device/cuda/launch_shapes.h"
#include "lib/device/pool.h"

#include <cuda_runtime_api.h>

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

/* The runs that are remembered: see device_begin_run. */
enum { MAX_RUNS = 64 };

struct run {
    struct run_key key; /* without an owner, the place is free */
    int sightings;
    int64_t last_seen;
    cudaGraphExec_t graph; /* or NULL */
    int64_t launches;      /* in that */
};

struct gpu {
    struct pool pool;
    struct staging staging;
    int ordinal;
    cudaStream_t streams[STREAMS];
    bool is_busy[STREAMS]; /* it has been given work since the host last waited for it */
    int backlog;           /* calls that have queued work since the host last waited for the compute stream */
    cudaEvent_t events[STREAMS];
    struct sum_tree tree;

    struct shape_searches searches;
    struct trial trials[MAX_TRIALS];
    int trial_count;
    struct trial *stall; /* the one that has begun, if it is timed */

    struct run runs[MAX_RUNS];
    int64_t runs_seen;
    struct run *captured; /* NULL, or the one whose graph is being made */

    /* cuCtxGetCurrent and cuCtxSetCurrent. The runtime cannot tell GPU 0 from none, and going back to an
     * unused GPU would take memory there. */
    int (*get_context)(void **), (*set_context)(void *);
    void *callers_context;
    bool has_taken_over;
};

/* Makes an error the device's failure. `doing` completes "CUDA failed while". */
void gpu_check(struct device *device, cudaError_t error, const char *doing);

/* Makes the GPU the thread's current one, which the caller or another context may have changed. */
struct gpu *gpu_enter(struct device *device);

/* Goes back to the CUDA context that the thread had before. */
void gpu_leave(struct device *device);

/* The stream, for a call that queues work in it. */
cudaStream_t gpu_queue(struct device *device, enum stream stream);

/* Waits for the stream, if it has work. */
void gpu_drain(struct device *device, enum stream stream);

/* Gives the device's watch a turn, if it has one. */
void gpu_poll_watch(struct device *device);

#endif
