/* For kernel files: how the third row of a compressed link (dslash/staggered/link_format.h) follows from the
 * other two. */
#ifndef DSLASH_STAGGERED_THIRD_ROW_H
#define DSLASH_STAGGERED_THIRD_ROW_H
#include "lib/device/complex.h"

/* c = conj(row 0 x row 1) */
INLINE void normal_to_rows(cplx c[3], const cplx *u)
{
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        c[i] = cconj(cmul_sub(cmul(u[j], u[3 + k]), u[k], u[3 + j]));
    }
}

/* The g for which g c is nearest to row 2. A zero link gives 0. */
INLINE cplx third_row_factor(const cplx c[3], const cplx *u)
{
    const real norm2 = cnorm2(c[0]) + cnorm2(c[1]) + cnorm2(c[2]);
    cplx overlap = cplx_zero();
    UNROLL
    for (int i = 0; i < 3; i++)
        overlap = cconj_mul_add(overlap, c[i], u[6 + i]);
    return cscale(choose(where_greater(norm2, splat(0)), 1 / norm2, splat(0)), overlap);
}

#endif
