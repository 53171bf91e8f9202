#include "lib/device/cuda/graphs.h"

#include <string.h>

/* A graph takes longer to make than its kernels take to launch, and keeps their block shapes for good. So a
 * run first goes the plain way this often, which shows that it recurs and lets its hops try out their shapes.
 */
enum { PLAIN_SIGHTINGS = 3 };

static bool are_alike(const struct run_key *a, const struct run_key *b)
{
    return a->owner == b->owner && a->first == b->first && a->count == b->count &&
           a->columns.gate == b->columns.gate && a->columns.count == b->columns.count &&
           !memcmp(a->columns.index, b->columns.index, a->columns.count);
}

/* CUDA lets a graph that is running finish first. */
static void forget(struct run *run)
{
    if (run->graph)
        cudaGraphExecDestroy(run->graph);
    *run = (struct run){0};
}

/* A new key takes the place of the one that has been away longest. */
static struct run *run_of(struct gpu *gpu, const struct run_key *key)
{
    struct run *oldest = gpu->runs;
    for (struct run *run = gpu->runs; run < gpu->runs + MAX_RUNS; run++) {
        if (are_alike(&run->key, key))
            return run;
        if (run->last_seen < oldest->last_seen)
            oldest = run;
    }
    forget(oldest);
    oldest->key = *key;
    return oldest;
}

static void launch_graph(struct device *device, const struct run *run)
{
    cudaStream_t stream = gpu_queue(device, COMPUTE_STREAM);
    if (device->status->code || !run->graph) /* the wait for room in the queue may have ended all graphs */
        return;
    device->counts.launches += run->launches;
    device->counts.graph_launches++;
    gpu_check(device, cudaGraphLaunch(run->graph, stream), "launching a graph");
}

void gpu_begin_run(struct device *device, const struct run_key *key)
{
    struct gpu *gpu = gpu_enter(device);
    struct run *run = run_of(gpu, key);
    run->last_seen = ++gpu->runs_seen;
    if (run->graph) {
        launch_graph(device, run);
        device->is_replaying = true;
    } else if (++run->sightings > PLAIN_SIGHTINGS) {
        run->launches = device->counts.launches;
        /* The caller's other threads stay free to use CUDA as they like. */
        const cudaError_t error =
            cudaStreamBeginCapture(gpu->streams[COMPUTE_STREAM], cudaStreamCaptureModeThreadLocal);
        gpu->captured = error == cudaSuccess ? run : NULL;
        gpu_check(device, error, "making a graph");
    }
}

/* Nodes keep the priorities of their streams, so faces still go before the interior. */
static void end_capture(struct device *device, struct run *run)
{
    const struct gpu *gpu = gpu_enter(device);
    cudaGraph_t graph = NULL;
    gpu_check(device, cudaStreamEndCapture(gpu->streams[COMPUTE_STREAM], &graph), "making a graph");
    if (!device->status->code)
        gpu_check(device,
                  cudaGraphInstantiateWithFlags(&run->graph, graph, cudaGraphInstantiateFlagUseNodePriority),
                  "making a graph");
    if (graph)
        cudaGraphDestroy(graph);
    run->launches = device->counts.launches - run->launches;
    device->counts.launches -= run->launches; /* none has run yet */
}

void gpu_end_run(struct device *device)
{
    struct gpu *gpu = device->state;
    struct run *run = gpu->captured;
    device->is_replaying = false;
    if (!run)
        return;
    end_capture(device, run);
    gpu->captured = NULL;
    gpu_poll_watch(device); /* which had to wait for that */
    launch_graph(device, run);
}

void gpu_forget_runs(struct device *device)
{
    struct gpu *gpu = device->state;
    for (struct run *run = gpu->runs; run < gpu->runs + MAX_RUNS; run++)
        forget(run);
}
