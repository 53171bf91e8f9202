#include "tests/simulated/streams.h"

#include "tests/simulated/accesses.h"
#include "tests/simulated/control.h"
#include "tests/simulated/memory.h"
#include "tests/simulated/profile.h"

#include <stdlib.h>
#include <string.h>

static cudaStream_t streams;

cudaStream_t all_streams(void)
{
    return streams;
}

struct operation *operation_like(const struct operation *model, const void *arguments, size_t bytes)
{
    struct operation *operation = malloc(sizeof *operation + bytes);
    if (!operation)
        abort();
    *operation = *model;
    operation->next = NULL;
    operation->argument_bytes = bytes;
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
    return operation;
}

void stream_append(cudaStream_t stream, struct operation *operation)
{
    *stream->end = operation;
    stream->end = &operation->next;
    stream->queued++;
    simulated.launches += operation->kind == KERNEL;
}

static bool is_blocked(cudaStream_t stream)
{
    const struct operation *head = stream->first;
    return head->kind == WAIT && head->awaited.stream->done < head->awaited.operations;
}

static cudaError_t standing_error(void)
{
    return *simulated.fault ? cudaErrorLaunchFailure : cudaSuccess;
}

/* False if it is messages that are still under way. */
static bool run(struct operation *operation)
{
    if (operation->kind == MESSAGES)
        return operation->progress(operation->arguments);
    operation->launch.arguments = operation->arguments;
    if (operation->bytes && kernels_are_traced())
        trace_transfer(operation->to, operation->from, operation->bytes);
    if (operation->kind == COPY)
        memcpy(operation->to, operation->from, operation->bytes);
    else if (operation->kind == FILL)
        memset(operation->to, operation->value, operation->bytes);
    else if (operation->kind == KERNEL)
        run_launch(&operation->launch);
    return true;
}

static bool run_first(cudaStream_t stream)
{
    struct operation *operation = stream->first;
    if (!standing_error() && !run(operation))
        return false;
    stream->first = operation->next;
    if (!stream->first)
        stream->end = &stream->first;
    stream->done++;
    free(operation);
    return true;
}

/* Runs what `stream` needs and, now and then, what another stream is free to do. False if it has come to
 * messages that are still under way. */
static bool run_all(cudaStream_t stream)
{
    while (stream->first) {
        cudaStream_t needed = stream;
        while (is_blocked(needed))
            needed = needed->first->awaited.stream;
        cudaStream_t chosen = needed;
        for (cudaStream_t other = streams; other; other = other->next)
            if (other->first && !is_blocked(other) && rand_r(&simulated.seed) % 4 == 0)
                chosen = other;
        if (!run_first(chosen) && chosen == needed)
            return false;
    }
    return true;
}

static bool has_messages(cudaStream_t stream)
{
    const struct operation *operation = stream->first;
    while (operation && operation->kind != MESSAGES)
        operation = operation->next;
    return operation != NULL;
}

void streams_move_messages(void)
{
    for (cudaStream_t stream = streams; stream; stream = stream->next)
        if (has_messages(stream))
            run_all(stream);
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
    if (stream && stream->graph)
        return cudaErrorStreamCaptureUnsupported;
    const bool is_removed =
        stream && simulated.removed_wait == HOST_FOR_HALO && stream->priority == HIGH_PRIORITY;
    if (stream && !is_removed && !run_all(stream))
        return cudaErrorNotReady;
    simulated.host_waits++;
    return standing_error();
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    cudaError_t state;
    while ((state = cudaStreamQuery(stream)) == cudaErrorNotReady)
        continue;
    return state;
}

cudaError_t cudaDeviceSynchronize(void)
{
    cudaError_t state = cudaSuccess;
    for (cudaStream_t stream = streams; stream && state == cudaSuccess; stream = stream->next)
        state = cudaStreamSynchronize(stream);
    return state;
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
