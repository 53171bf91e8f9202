/* For dslash/hop_kernels.c: while a CPU hops one column of an item, it prefetches what the next one reads.
 *
 * The hardware cannot guess eight jumping streams. Each direction's step fetches an eighth of every stream,
 * and not one stream whole: a burst of lines from main memory fills the miss buffers and stalls the loads
 * behind it. */
#ifndef DSLASH_LOOKAHEAD_H
#define DSLASH_LOOKAHEAD_H

#include "dslash/hop_kernels.h"
#include "dslash/links.h"

#if TARGET_LANES == 1
struct lookahead {
    char unused;
};

INLINE void lookahead_begin(struct lookahead *ahead, const struct hop_args *a, int item, int slot)
{
    (void)ahead, (void)a, (void)item, (void)slot;
}

INLINE void lookahead_step(const struct lookahead *ahead, int step)
{
    (void)ahead, (void)step;
}
#else
/* A part of the matrices of the item after next, which the columns and steps share out. */
struct matrix_share {
    const char *start;
    int bytes_per_step;
};

struct lookahead {
    const char *neighbours[DIRECTIONS], *local;
    struct matrix_share links, blocks;
};

INLINE struct matrix_share share_of(struct view f, int item, int words, int slot, int slots)
{
    const int bytes = f.columns * words * (int)sizeof(real), steps = DIRECTIONS * slots;
    const int per_step = f.data ? (bytes / CACHE_LINE + steps - 1) / steps * CACHE_LINE : 0;
    const int start = slot * DIRECTIONS * per_step;
    if (!per_step || start >= bytes)
        return (struct matrix_share){NULL, 0};
    return (struct matrix_share){(const char *)record_of(f, item, 0, words) + start, per_step};
}

/* A ghost's number passes for an item's, which only wastes the prefetch. */
INLINE void lookahead_begin(struct lookahead *ahead, const struct hop_args *a, int item, int slot)
{
    const struct columns *columns = &a->launch.columns;
    const int following = item + (item + 1 < a->in.items);
    const int later = following + (following + 1 < a->in.items);
    const int next_item = slot + 1 < columns->count ? item : following;
    const int next_column = columns->index[slot + 1 < columns->count ? slot + 1 : 0];
    UNROLL
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const int entry = a->neighbour[(size_t)direction * a->in.items + next_item];
        ahead->neighbours[direction] =
            (const char *)record_of(a->in, entry >> NEIGHBOUR_SHIFT, next_column, WORDS_OF(SPINOR));
    }
    const struct view local = a->x.data ? a->x : a->addend;
    ahead->local =
        local.data ? (const char *)record_of(local, next_item, next_column, WORDS_OF(SPINOR)) : NULL;
    ahead->links = share_of(a->links.view, later, a->links.two_rows ? TWO_ROW_WORDS : WORDS_OF(LINK), slot,
                            columns->count);
    ahead->blocks = share_of(a->factor->blocks, later, WORDS_OF(CLOVER_BLOCK), slot, columns->count);
}

INLINE void prefetch_eighth(const char *spinor, int step)
{
    enum { LINES = (WORDS_OF(SPINOR) * sizeof(real) + CACHE_LINE - 1) / CACHE_LINE };
    UNROLL
    for (int line = 0; line < LINES; line++)
        if (line * DIRECTIONS / LINES == step)
            __builtin_prefetch(spinor + line * CACHE_LINE);
}

INLINE void prefetch_share(struct matrix_share share, int step)
{
    enum { SECOND_CACHE = 2 };
    for (int at = step * share.bytes_per_step; at < (step + 1) * share.bytes_per_step; at += CACHE_LINE)
        __builtin_prefetch(share.start + at, 0, SECOND_CACHE);
}

INLINE void lookahead_step(const struct lookahead *ahead, int step)
{
    UNROLL
    for (int direction = 0; direction < DIRECTIONS; direction++)
        prefetch_eighth(ahead->neighbours[direction], step);
    if (ahead->local)
        prefetch_eighth(ahead->local, step);
    prefetch_share(ahead->links, step);
    prefetch_share(ahead->blocks, step);
}
#endif

#endif
