/* For the kernels of hops with INTEGER_HOP: a neighbour's projection and its product with a link of two rows,
 * in 16-bit integers. That takes about half the instructions. */
#ifndef DSLASH_WILSON_INTEGER_PRODUCTS_H
#define DSLASH_WILSON_INTEGER_PRODUCTS_H

#include "dslash/wilson/projectors.h"
#include "lib/device/pairs.h"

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

#endif
