/* Stream capture. A graph is the operations as they were queued, and its launch queues them again in the same
 * streams. */
#include "tests/simulated/graphs.h"

#include "tests/simulated/control.h"

#include <stdlib.h>

struct simulated_graph {
    cudaStream_t origin;
    struct operation *first, **end;
    int handles; /* of the graph and its instances */
};

cudaError_t enqueue(cudaStream_t stream, const struct operation *model, const void *arguments, size_t bytes)
{
    struct operation *operation = operation_like(model, arguments, bytes);
    struct simulated_graph *graph = stream->graph;
    operation->stream = stream;
    if (!graph) {
        stream_append(stream, operation);
        return cudaSuccess;
    }
    *graph->end = operation;
    graph->end = &operation->next;
    stream->captured++;
    if (operation->holders)
        ++*operation->holders;
    return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    *event = (struct simulated_event){.stream = stream,
                                      .operations = stream->graph ? stream->captured : stream->queued,
                                      .graph = stream->graph};
    return cudaSuccess;
}

/* A stream joins a capture by waiting for an event of it. No wait may lead into a capture from outside. */
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    if (flags)
        return cudaErrorInvalidValue;
    if (!event->stream ||
        simulated.removed_wait == (stream->priority == HIGH_PRIORITY ? HALO_FOR_COMPUTE : COMPUTE_FOR_HALO))
        return cudaSuccess;
    if (event->graph != event->stream->graph || (stream->graph && stream->graph != event->graph))
        return cudaErrorStreamCaptureUnsupported;
    if (event->graph && !stream->graph) {
        stream->graph = event->graph;
        stream->captured = 0;
    }
    return enqueue(stream, &(struct operation){.kind = WAIT, .awaited = *event}, NULL, 0);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode)
{
    if (stream->graph || mode != cudaStreamCaptureModeThreadLocal)
        return cudaErrorInvalidValue;
    struct simulated_graph *graph = malloc(sizeof *graph);
    if (!graph)
        return cudaErrorMemoryAllocation;
    *graph = (struct simulated_graph){.origin = stream, .end = &graph->first, .handles = 1};
    stream->graph = graph;
    stream->captured = 0;
    simulated.is_capturing = true;
    simulated.blocks_held++;
    return cudaSuccess;
}

/* Whether the origin waits for all that the stream has in the graph. */
static bool has_rejoined(const struct simulated_graph *graph, cudaStream_t stream)
{
    for (const struct operation *operation = graph->first; operation; operation = operation->next)
        if (operation->kind == WAIT && operation->stream == graph->origin &&
            operation->awaited.stream == stream && operation->awaited.operations == stream->captured)
            return true;
    return stream == graph->origin;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph)
{
    struct simulated_graph *captured = stream->graph;
    if (!captured || captured->origin != stream)
        return cudaErrorInvalidValue;
    bool is_whole = true;
    for (cudaStream_t other = all_streams(); other; other = other->next) {
        if (other->graph != captured)
            continue;
        is_whole &= has_rejoined(captured, other);
        other->graph = NULL;
    }
    simulated.is_capturing = false;
    *graph = is_whole ? captured : NULL;
    if (is_whole)
        return cudaSuccess;
    cudaGraphDestroy(captured);
    return cudaErrorStreamCaptureUnjoined;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *instance, cudaGraph_t graph,
                                          unsigned long long flags)
{
    if (!graph || flags != cudaGraphInstantiateFlagUseNodePriority)
        return cudaErrorInvalidValue;
    graph->handles++;
    *instance = graph;
    return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream)
{
    if (stream != graph->origin || stream->graph)
        return cudaErrorInvalidValue;
    if (simulated.launches_to_failure > 0 && --simulated.launches_to_failure == 0)
        return cudaErrorLaunchFailure;
    for (cudaStream_t each = all_streams(); each; each = each->next)
        each->base = each->queued;
    for (const struct operation *model = graph->first; model; model = model->next) {
        struct operation *operation = operation_like(model, model->arguments, model->argument_bytes);
        if (operation->kind == WAIT)
            operation->awaited.operations += operation->awaited.stream->base;
        stream_append(operation->stream, operation);
    }
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph)
{
    if (--graph->handles > 0)
        return cudaSuccess;
    while (graph->first) {
        struct operation *operation = graph->first;
        graph->first = operation->next;
        if (operation->holders)
            --*operation->holders;
        free(operation);
    }
    free(graph);
    simulated.blocks_held--;
    return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graph)
{
    return cudaGraphDestroy(graph);
}
