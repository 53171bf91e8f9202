/* For the kernels of hops with INTEGER_HOP: the sum of dslash/wilson/neighbour_sum.h, for links of two rows,
 * with the projections and the products in 16-bit integers. That takes about half the instructions. */
#ifndef DSLASH_WILSON_INTEGER_SUM_H
#define DSLASH_WILSON_INTEGER_SUM_H

#include "dslash/wilson/lookahead.h"
#include "dslash/wilson/matrices.h"

/* One upper spin of a projected neighbour. A product with a link's entry is a multiple of `unit`. */
struct projected {
    pairs colour[3];
    real unit;
};

INLINE struct projected project_pairs(const real *words, int projector, int spin)
{
    const real *upper = words + 3 * spin, *lower = words + 3 * projector_partner(projector, spin);
    struct projected h = {.unit = words[SPINOR]};
    UNROLL
    for (int i = 0; i < 3; i++)
        h.colour[i] = pair_add_turned((pairs)upper[i], (pairs)lower[i], projector_turns(projector, spin));
    return h;
}

/* A ghost is projected already. Its upper halves are rounded, to become those of pairs. */
INLINE struct projected pairs_of_ghost(const real *words, int spin)
{
    struct projected h = {.unit = words[HALF_SPINOR]};
    UNROLL
    for (int i = 0; i < 3; i++) {
        const bits word = bits_of(words[3 * spin + i]);
        h.colour[i] = (pairs)(((word + 0x8000U) & 0xffff0000U) | (word & 0xffffU));
    }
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

/* A row of a link, as load_link_factors leaves it, times h; in its unit. */
INLINE cplx row_times_pairs(const cplx *row, const struct projected *h)
{
    int32s re = pair_dot(h->colour[0], (pairs)row[0].re), im = pair_dot(h->colour[0], (pairs)row[0].im);
    UNROLL
    for (int j = 1; j < 3; j++) {
        re = pair_dot_add(re, h->colour[j], (pairs)row[j].re);
        im = pair_dot_add(im, h->colour[j], (pairs)row[j].im);
    }
    return cplx_of(CONVERT(re, real), CONVERT(im, real));
}

/* sum + i^turns unit z, as two multiply-adds */
INLINE cplx add_turned_multiple(cplx sum, real unit, cplx z, int turns)
{
    const cplx turned = turns & 1 ? cplx_of(z.im, z.re) : z;
    const bool adds_re = (turns & 3) == 0 || (turns & 3) == 3, adds_im = (turns & 3) < 2;
    return cplx_of(adds_re ? sum.re + unit * turned.re : sum.re - unit * turned.re,
                   adds_im ? sum.im + unit * turned.im : sum.im - unit * turned.im);
}

/* With few registers the sum stays in memory, and gets both terms of an axis at once. */
INLINE void add_neighbours(cplx *sum, const struct matrices *m, struct lookahead *ahead,
                           const struct hop_args *a, struct scope scope, int item, struct strand strand)
{
    (void)scope;
    cplx forward[3];
    UNROLL
    for (int number = 0; number < HOP_STEPS; number++) {
        const struct step step = step_of(number, true);
        const struct projected h = load_pairs(ahead, a, item, strand, step);
        const real unit = h.unit * m->link_units[axis_of(step.projector)];
        const cplx *u = (const cplx *)untraced(m->links) + step.projector * LINK;
        const int turns = -projector_turns(step.projector, step.spin);
        lookahead_step(ahead, a, strand, number, true);
        cplx *total = FEW_REGISTERS ? (cplx *)untraced(sum) : sum;
        cplx *upper = total + 3 * step.spin,
             *lower = total + 3 * projector_partner(step.projector, step.spin);
        UNROLL
        for (int row = 0; row < 3; row++) {
            const cplx product = row_times_pairs(u + 3 * row, &h);
            if (!FEW_REGISTERS) {
                upper[row] = add_turned_multiple(upper[row], unit, product, 0);
                lower[row] = add_turned_multiple(lower[row], unit, product, turns);
            } else if (!is_backward(step.projector)) {
                forward[row] = cscale(unit, product);
            } else {
                upper[row] = cadd(upper[row], add_turned_multiple(forward[row], unit, product, 0));
                lower[row] =
                    add_turned(lower[row], add_turned_multiple(forward[row], unit, product, 2), turns + 2);
            }
        }
    }
}

#endif
