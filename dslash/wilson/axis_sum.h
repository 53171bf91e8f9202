/* For the kernels of hops with few registers: the add_neighbours of dslash/wilson/neighbour_sum.h. Its 24
 * vectors stay in memory, and get the forward and the backward term of an axis at once: their sum in the
 * upper spin, and their difference in the lower. */
#ifndef DSLASH_WILSON_AXIS_SUM_H
#define DSLASH_WILSON_AXIS_SUM_H

#include "dslash/wilson/lookahead.h"
#include "dslash/wilson/matrices.h"

#if STORAGE_BITS == 16
#include "dslash/wilson/integer/products.h"
#endif

/* Copies a neighbour that is a ghost, or has its lanes permuted, as a plain spinor. A ghost is projected
 * already, and passes for one whose lower spins are zero. */
INLINE void straighten(real *room, const real *words, const struct hop_args *a, int item,
                       struct strand strand, int projector)
{
    enum { UNIT_WORDS = WORDS_OF(0), UPPER_WORDS = WORDS_OF(HALF_SPINOR) - UNIT_WORDS };
    const int entry = neighbour_entry(a, item, projector), direction = direction_of(projector, a->adjoint);
    if (!(entry & NEIGHBOUR_GHOST)) {
        int32_t order[TARGET_LANES]; /* a copy, which no store can change */
        memcpy(order, a->orders->words[direction], sizeof order);
        UNROLL
        for (int w = 0; w < WORDS_OF(SPINOR); w++)
            room[w] = permute(words[w], order);
        return;
    }
    const real *ghost =
        record_of(a->ghosts[direction], place_of(entry, strand), strand.slot, WORDS_OF(HALF_SPINOR));
    for (int w = 0; w < UPPER_WORDS; w++) {
#if STORAGE_BITS == 16
        room[w] = pair_of_word(ghost[w]);
#else
        room[w] = ghost[w];
#endif
        room[UPPER_WORDS + w] = splat(0);
    }
    if (UNIT_WORDS > 0)
        room[WORDS_OF(SPINOR) - 1] = ghost[UPPER_WORDS];
}

INLINE const real *neighbour_words(real *room, const struct lookahead *ahead, const struct hop_args *a,
                                   int item, struct strand strand, ptrdiff_t offset, int projector)
{
    const real *words = (const real *)(ahead->neighbours[projector] + offset);
    if (__builtin_expect(!(ahead->irregular >> projector & 1), 1))
        return words;
    straighten(room, words, a, item, strand, projector);
    return room;
}

#ifdef INTEGER_HOP
INLINE void add_axis(cplx *upper, cplx *lower, const real *const neighbour[2], const cplx *links,
                     scalar link_unit, int axis, int spin)
{
    const struct projected ahead = project_pairs(neighbour[0], 2 * axis, spin),
                           behind = project_pairs(neighbour[1], 2 * axis + 1, spin);
    const real unit_ahead = ahead.unit * link_unit, unit_behind = behind.unit * link_unit;
    UNROLL
    for (int row = 0; row < 3; row++) {
        const cplx *u = (const cplx *)untraced(links);
        const cplx forward = cscale(unit_ahead, row_times_pairs(u + 3 * row, &ahead));
        const cplx backward = row_times_pairs(u + LINK + 3 * row, &behind);
        upper[row] = cadd(upper[row], add_turned_multiple(forward, unit_behind, backward, 0));
        lower[row] = add_turned(lower[row], add_turned_multiple(forward, unit_behind, backward, 2),
                                -projector_turns(2 * axis, spin));
    }
}
#else
/* row . h. Each entry of the link serves two products, and is loaded once. */
INLINE cplx row_times(const cplx *row, const cplx *h)
{
    cplx product;
    UNROLL
    for (int j = 0; j < 3; j++) {
        const cplx entry = cplx_of(in_register(row[j].re), in_register(row[j].im));
        product = j ? cmul_add(product, entry, h[j]) : cmul(entry, h[j]);
    }
    return product;
}

/* h = one upper spin of a projected spinor */
INLINE void project_spin(cplx *h, const real *words, int projector, int spin)
{
    cplx v[SPINOR];
    const real unit = unpack_in_units(v, SPINOR, words);
    UNROLL
    for (int i = 0; i < 3; i++)
        h[i] = cscale(unit, add_turned(v[3 * spin + i], v[3 * projector_partner(projector, spin) + i],
                                       projector_turns(projector, spin)));
}

INLINE void add_axis(cplx *upper, cplx *lower, const real *const neighbour[2], const cplx *links, int axis,
                     int spin)
{
    cplx h[3], forward[3];
    project_spin(h, (const real *)untraced(neighbour[0]), 2 * axis, spin);
    const cplx *u = (const cplx *)untraced(links);
    UNROLL
    for (int row = 0; row < 3; row++)
        forward[row] = row_times(u + 3 * row, h);
    project_spin(h, (const real *)untraced(neighbour[1]), 2 * axis + 1, spin);
    UNROLL
    for (int row = 0; row < 3; row++) {
        const cplx backward = row_times(u + LINK + 3 * row, h);
        upper[row] = cadd(upper[row], cadd(forward[row], backward));
        lower[row] = add_turned(lower[row], csub(forward[row], backward), -projector_turns(2 * axis, spin));
    }
}
#endif

INLINE void add_neighbours(cplx *sum, const struct matrices *m, struct lookahead *ahead,
                           const struct hop_args *a, struct scope scope, int item, struct strand strand)
{
    (void)scope;
    const ptrdiff_t offset = offset_of(a, strand);
    real room[2][WORDS_OF(SPINOR)];
    UNROLL
    for (int axis = 0; axis < 4; axis++) {
        const real *const neighbour[2] = {
            neighbour_words(room[0], ahead, a, item, strand, offset, 2 * axis),
            neighbour_words(room[1], ahead, a, item, strand, offset, 2 * axis + 1)};
        const cplx *links = m->links + 2 * axis * LINK;
        UNROLL
        for (int spin = 0; spin < 2; spin++) {
            lookahead_eighth(ahead, offset, 2 * axis + spin);
            cplx *total = in_memory(sum);
            cplx *upper = total + 3 * spin, *lower = total + 3 * projector_partner(2 * axis, spin);
#ifdef INTEGER_HOP
            add_axis(upper, lower, neighbour, links, m->link_units[axis], axis, spin);
#else
            add_axis(upper, lower, neighbour, links, axis, spin);
#endif
        }
    }
}

#endif
