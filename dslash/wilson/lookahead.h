/* For the kernels of hops: a CPU's prefetches, in two stages, as the hardware cannot guess eight
 * jumping streams. What a later item is the first to read goes from memory to the second cache, and what a
 * later step reads from there to the first.
 *
 * Both are dealt out over the steps of a hop: a burst of lines fills the miss buffers, and then prefetches
 * are dropped and loads stall. */
#ifndef DSLASH_WILSON_LOOKAHEAD_H
#define DSLASH_WILSON_LOOKAHEAD_H

#include "dslash/wilson/hop_args.h"
#include "dslash/wilson/links.h"
#include "dslash/wilson/projectors.h"

/* A step transports one upper spin from one direction. */
enum { HOP_STEPS = 2 * DIRECTIONS };

struct step {
    int projector, spin;
};

/* A lone column takes both spins of a direction together, to load its link once. In a batch the links lie
 * unpacked, and the spins take turns over four directions, which touch only half of the sum and so spare
 * registers. Either way each number gets its terms in the order of the directions, and so the same bits.
 *
 *     step            0 1 2 3 4 5 6 7 8 9 ...
 *     lone column     0 0 1 1 2 2 3 3 4 4 5 5 6 6 7 7   projector
 *                     0 1 0 1 0 1 0 1 0 1 0 1 0 1 0 1   spin
 *     batch           0 1 2 3 0 1 2 3 4 5 6 7 4 5 6 7
 *                     0 0 0 0 1 1 1 1 1 1 1 1 0 0 0 0
 */
INLINE struct step step_of(int number, bool batch)
{
    struct step step;
    if (batch) {
        step.projector = number / 8 * 4 + number % 4;
        step.spin = (number + 4) / 8 % 2;
    } else {
        step.projector = number / 2;
        step.spin = number % 2;
    }
    return step;
}

INLINE int neighbour_entry(const struct hop_args *a, int item, int projector)
{
    return a->neighbour[(size_t)direction_of(projector, a->adjoint) * a->items + item];
}

#if TARGET_LANES == 1
struct lookahead {
    char unused;
};

INLINE void lookahead_item(struct lookahead *ahead, const struct hop_args *a, int item, int records,
                           bool batch)
{
    (void)ahead, (void)a, (void)item, (void)records, (void)batch;
}

INLINE void lookahead_step(struct lookahead *ahead, const struct hop_args *a, struct strand strand, int step,
                           bool batch)
{
    (void)ahead, (void)a, (void)strand, (void)step, (void)batch;
}
#else
enum { SPINOR_BYTES = WORDS_OF(SPINOR) * sizeof(real), STEPS_AHEAD = 2 };

/* How often one spinor's hop fetches a part of the links, and of the blocks. */
enum { MATRIX_TURNS = FEW_REGISTERS && STORAGE_BITS == 16 ? 1 : 8 };

/* Matrices, whose lines all columns share out. */
struct matrix_stream {
    const char *next;
    int bytes_per_step;
};

/* Spinors are those of column 0, in a site's first record. */
struct lookahead {
    const char *neighbours[DIRECTIONS];      /* by projector */
    const char *fresh[FRESH_NEIGHBOURS + 1]; /* the last is x, the addend or out */
    struct matrix_stream links, blocks;
    int irregular; /* a bit for each projector whose neighbour is a ghost, or has its lanes permuted */
};

INLINE const char *spinors_of(struct view f, int item)
{
    return (const char *)record_of(f, item, 0, WORDS_OF(SPINOR));
}

INLINE struct matrix_stream matrix_stream_of(struct view f, int item, int words, int slots)
{
    if (!f.data)
        return (struct matrix_stream){.next = NULL, .bytes_per_step = 0};
    const int lines = f.columns * words * (int)sizeof(real) / CACHE_LINE;
    const int steps = MATRIX_TURNS * slots;
    return (struct matrix_stream){.next = (const char *)record_of(f, item, 0, words),
                                  .bytes_per_step = (lines + steps - 1) / steps * CACHE_LINE};
}

/* A ghost's number passes for an item's, which only wastes the prefetch. */
INLINE void lookahead_item(struct lookahead *ahead, const struct hop_args *a, int item, int records,
                           bool batch)
{
    const int last = a->items - 1, slots = a->launch.columns.count * records;
    const int next = item + (item < last), second = next + (next < last); /* neither goes past the last */
    const int later = batch ? next : second; /* a batch spends longer on an item */
    UNROLL
    for (int projector = 0; projector < DIRECTIONS; projector++) {
        const int entry = neighbour_entry(a, item, projector);
        ahead->neighbours[projector] = spinors_of(a->in, (entry >> NEIGHBOUR_SHIFT) * records);
        const bool is_irregular = entry & (NEIGHBOUR_GHOST | NEIGHBOUR_PERMUTED);
        ahead->irregular |= is_irregular << projector;
    }
    UNROLL
    for (int n = 0; n < FRESH_NEIGHBOURS; n++)
        ahead->fresh[n] = spinors_of(a->in, a->fresh[later * FRESH_NEIGHBOURS + n] * records);
    const struct view read = a->x.data ? a->x : a->addend, local = read.data || a->streaming ? read : a->out;
    ahead->fresh[FRESH_NEIGHBOURS] = local.data ? spinors_of(local, later * records) : ahead->fresh[0];
    ahead->links =
        matrix_stream_of(a->links.view, second, a->links.two_rows ? TWO_ROW_WORDS : WORDS_OF(LINK), slots);
    ahead->blocks = matrix_stream_of(a->factor->blocks, second, WORDS_OF(CLOVER_BLOCK), slots);
}

/* Part `part` of `parts` of a spinor. */
INLINE void prefetch_part(const char *spinor, int part, int parts, enum cache cache)
{
    enum { LINES = (SPINOR_BYTES + CACHE_LINE - 1) / CACHE_LINE };
    spinor = untraced(spinor);
    UNROLL
    for (int line = 0; line < LINES; line++)
        if (line * parts / LINES == part)
            prefetch(spinor + line * CACHE_LINE, cache);
}

/* From a spinor of struct lookahead to the strand's. */
INLINE ptrdiff_t offset_of(const struct hop_args *a, struct strand strand)
{
    return (ptrdiff_t)(strand.record * a->in.columns + a->launch.columns.index[strand.slot]) * SPINOR_BYTES;
}

/* After the last strand comes the first of the next item, whose neighbours are mostly the next ones too. */
INLINE ptrdiff_t offset_of_next(const struct hop_args *a, struct strand strand)
{
    const bool has_next_slot = !strand.is_slice && strand.slot + 1 < a->launch.columns.count;
    strand.slot = has_next_slot ? strand.slot + 1 : 0;
    strand.record += !has_next_slot;
    return offset_of(a, strand);
}

INLINE void prefetch_matrices(struct matrix_stream *stream)
{
    for (int at = 0; at < stream->bytes_per_step; at += CACHE_LINE, stream->next += CACHE_LINE)
        prefetch(stream->next, SECOND_CACHE);
}

/* With few registers there is no second stage, and a hop has eight parts. Memory limits floating point, whose
 * requests are spread evenly. Instructions limit 16 bits, which therefore ask in bursts. */
INLINE void lookahead_eighth(struct lookahead *ahead, ptrdiff_t offset, int part)
{
    enum { STREAMS_OF_SPINORS = FRESH_NEIGHBOURS + 1, FIRST_PART_OF_MATRICES = 6 };
    if (STORAGE_BITS == 16) {
        if (part < 2 * STREAMS_OF_SPINORS)
            prefetch_part(ahead->fresh[part % STREAMS_OF_SPINORS] + offset, part / STREAMS_OF_SPINORS, 2,
                          SECOND_CACHE);
        if (part >= FIRST_PART_OF_MATRICES)
            prefetch_matrices(part & 1 ? &ahead->blocks : &ahead->links);
        return;
    }
    UNROLL
    for (int n = 0; n < STREAMS_OF_SPINORS; n++)
        prefetch_part(ahead->fresh[n] + offset, part, 8, SECOND_CACHE);
    prefetch_matrices(&ahead->blocks);
    prefetch_matrices(&ahead->links);
}

INLINE void lookahead_step(struct lookahead *ahead, const struct hop_args *a, struct strand strand, int step,
                           bool batch)
{
    const ptrdiff_t here = offset_of(a, strand);
    UNROLL
    for (int n = 0; n <= FRESH_NEIGHBOURS; n++)
        prefetch_part(ahead->fresh[n] + here, step, HOP_STEPS, SECOND_CACHE);
    prefetch_matrices(step & 1 ? &ahead->blocks : &ahead->links);

    const struct step due = step_of((step + STEPS_AHEAD) % HOP_STEPS, batch);
    const char *spinor = ahead->neighbours[due.projector] +
                         (step + STEPS_AHEAD < HOP_STEPS ? here : offset_of_next(a, strand));
    prefetch_part(spinor, due.spin, 4, FIRST_CACHE);
    prefetch_part(spinor, projector_partner(due.projector, due.spin), 4, FIRST_CACHE);
}
#endif

#endif
