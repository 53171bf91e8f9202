/* Finds the fastest block shape for each kind of GPU launch. The first launches of a kind, which do real
 * work, each try a shape, so nothing runs twice and the host never waits for a timing. No shape changes a
 * result's bits. */
#ifndef LIB_DEVICE_CUDA_LAUNCH_SHAPES_H
#define LIB_DEVICE_CUDA_LAUNCH_SHAPES_H

#include "lib/device/launch.h"

/* Sites by columns. */
struct shape {
    int width, height;
};

struct launch_kind {
    void (*entry)(void);
    int items, columns, max_threads;
    int variant; /* of the kernel's run-time branches; 0 is never timed */
};

struct shape_search {
    struct launch_kind kind;
    int trials;
    struct shape best;
    float best_milliseconds;
};

/* Kinds beyond this many keep the default shape. */
enum { MAX_SEARCHES = 256 };

struct shape_searches {
    int count;
    struct shape_search search[MAX_SEARCHES];
};

/* The shape for this launch. If `trial` is not NULL, a shape may be tried: then *trial is its search, and
 * else NULL. */
struct shape choose_shape(struct shape_searches *searches, const struct launch_kind *kind,
                          struct shape_search **trial);

void record_trial(struct shape_search *search, struct shape shape, float milliseconds);

#endif
