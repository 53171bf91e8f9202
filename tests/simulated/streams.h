/* The simulated device's queued work, as the other files of this folder see it. */
#ifndef TESTS_SIMULATED_STREAMS_H
#define TESTS_SIMULATED_STREAMS_H

#include "tests/simulated/threads.h"

enum { HIGH_PRIORITY = -1 };

struct simulated_event {
    cudaStream_t stream;
    long operations;               /* of that stream, which must be done; or of its part of `graph` */
    struct simulated_graph *graph; /* NULL, or the one that was being captured there */
};

struct operation {
    struct operation *next;
    enum { WAIT, COPY, FILL, KERNEL, MESSAGES } kind;
    cudaStream_t stream;
    struct simulated_event awaited;
    void *to;
    const void *from;
    size_t bytes;
    int value;
    struct simulated_launch launch;
    /* For MESSAGES: called with the arguments, again and again until it returns that they are through. */
    bool (*progress)(void *arguments);
    /* NULL, or a count of the graphs that hold the operation. */
    int *holders;
    size_t argument_bytes;
    max_align_t arguments[];
};

struct simulated_stream {
    struct simulated_stream *next;
    struct operation *first, **end;
    long queued, done;
    int priority;
    struct simulated_graph *graph; /* NULL, or the one that takes the stream's work */
    long captured;                 /* operations, for that */
    long base;                     /* while a graph is being launched: `queued` before it */
};

/* A copy of the model, with these arguments, and with addresses as the host and the kernels reach them. */
struct operation *operation_like(const struct operation *model, const void *arguments, size_t bytes);

/* Takes over the operation. */
void stream_append(cudaStream_t stream, struct operation *operation);

/* Gives queued messages a turn, as a GPU would while its host is busy with other things. */
void streams_move_messages(void);

/* The first of all streams. */
cudaStream_t all_streams(void);

#endif
