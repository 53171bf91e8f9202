/* For the kernels of hops with INTEGER_HOP and enough registers: the add_neighbours of
 * dslash/wilson/neighbour_sum.h. */
#ifndef DSLASH_WILSON_INTEGER_SUM_H
#define DSLASH_WILSON_INTEGER_SUM_H

#include "dslash/wilson/integer/products.h"
#include "dslash/wilson/lookahead.h"
#include "dslash/wilson/matrices.h"

/* A ghost is projected already. */
INLINE struct projected pairs_of_ghost(const real *words, int spin)
{
    struct projected h = {.unit = words[HALF_SPINOR]};
    UNROLL
    for (int i = 0; i < 3; i++)
        h.colour[i] = (pairs)pair_of_word(words[3 * spin + i]);
    return h;
}

INLINE struct projected load_pairs(const struct lookahead *ahead, const struct hop_args *a, int item,
                                   struct strand strand, struct step step)
{
    const real *words = (const real *)(ahead->neighbours[step.projector] + offset_of(a, strand));
    if (__builtin_expect(!(ahead->irregular >> step.projector & 1), 1))
        return project_pairs(words, step.projector, step.spin);

    const int entry = neighbour_entry(a, item, step.projector),
              direction = direction_of(step.projector, a->adjoint);
    if (entry & NEIGHBOUR_GHOST)
        return pairs_of_ghost(
            record_of(a->ghosts[direction], place_of(entry, strand), strand.slot, WORDS_OF(HALF_SPINOR)),
            step.spin);
    struct projected h = project_pairs(words, step.projector, step.spin);
    UNROLL
    for (int i = 0; i < 3; i++)
        h.colour[i] = (pairs)permute((real)h.colour[i], a->orders->words[direction]);
    h.unit = permute(h.unit, a->orders->words[direction]);
    return h;
}

INLINE void add_neighbours(cplx *sum, const struct matrices *m, struct lookahead *ahead,
                           const struct hop_args *a, struct scope scope, int item, struct strand strand)
{
    (void)scope;
    UNROLL
    for (int number = 0; number < HOP_STEPS; number++) {
        const struct step step = step_of(number, true);
        const struct projected h = load_pairs(ahead, a, item, strand, step);
        const real unit = h.unit * m->link_units[axis_of(step.projector)];
        const cplx *u = (const cplx *)untraced(m->links) + step.projector * LINK;
        const int turns = -projector_turns(step.projector, step.spin);
        lookahead_step(ahead, a, strand, number, true);
        cplx *upper = sum + 3 * step.spin, *lower = sum + 3 * projector_partner(step.projector, step.spin);
        UNROLL
        for (int row = 0; row < 3; row++) {
            const cplx product = row_times_pairs(u + 3 * row, &h);
            upper[row] = add_turned_multiple(upper[row], unit, product, 0);
            lower[row] = add_turned_multiple(lower[row], unit, product, turns);
        }
    }
}

#endif
