#include "lib/device/cuda/launch_shapes.h"

#include <math.h>

/* Each shape is tried twice, since the first launch of a kernel also loads its code. */
enum { ROUNDS = 2, MIN_THREADS = 64, DEFAULT_THREADS = 128, MAX_SHAPES = 32 };

/* Columns in one block find their site's links in the L1 cache, but smaller blocks fill a multiprocessor
 * better. */
static int list_shapes(struct shape *shapes, const struct launch_kind *kind)
{
    int count = 0;
    for (int height = kind->columns; height > 0; height--)
        for (int width = WARP; kind->columns % height == 0 && width * height <= kind->max_threads; width *= 2)
            if (width * height >= MIN_THREADS && count < MAX_SHAPES)
                shapes[count++] = (struct shape){width, height};
    return count;
}

static struct shape default_shape(const struct launch_kind *kind)
{
    int height = DEFAULT_THREADS / WARP;
    while (kind->columns % height)
        height--;
    return (struct shape){DEFAULT_THREADS / WARP / height * WARP, height};
}

static struct shape_search *search_for(struct shape_searches *searches, const struct launch_kind *kind)
{
    for (struct shape_search *search = searches->search; search < searches->search + searches->count;
         search++)
        if (search->kind.entry == kind->entry && search->kind.items == kind->items &&
            search->kind.columns == kind->columns && search->kind.variant == kind->variant)
            return search;
    if (searches->count == MAX_SEARCHES)
        return NULL;
    searches->search[searches->count] = (struct shape_search){*kind, 0, default_shape(kind), INFINITY};
    return &searches->search[searches->count++];
}

struct shape choose_shape(struct shape_searches *searches, const struct launch_kind *kind,
                          struct shape_search **trial)
{
    struct shape_search *search = kind->variant ? search_for(searches, kind) : NULL;
    struct shape shapes[MAX_SHAPES];
    const int count = search && trial ? list_shapes(shapes, kind) : 0;
    const bool tries = count > 0 && search->trials < ROUNDS * count;
    if (trial)
        *trial = tries ? search : NULL;
    return tries ? shapes[search->trials++ % count] : search ? search->best : default_shape(kind);
}

void record_trial(struct shape_search *search, struct shape shape, float milliseconds)
{
    if (milliseconds < search->best_milliseconds) {
        search->best = shape;
        search->best_milliseconds = milliseconds;
    }
}
