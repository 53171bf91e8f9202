/* For kernel files: the unitary factor W of a matrix's polar decomposition, W = X (X^+ X)^(-1/2).
 *
 * Newton's iteration, scaled by Frobenius norms, is X <- X / |X| + Y / |Y|, with Y the inverse of X^+. The
 * direction of Y needs the cofactors of X and the phase of its determinant, but no division by that. So
 * nothing overflows as X gets singular, and the error stays at the rounding over its least singular value,
 * which is what the problem allows. */
#ifndef DSLASH_STAGGERED_POLAR_H
#define DSLASH_STAGGERED_POLAR_H
#include "lib/device/matrix.h"

INLINE colour_matrix cofactors_of(colour_matrix x)
{
    colour_matrix c;
    FOR_EACH_ENTRY(i, j) {
        const int i1 = (i + 1) % 3, i2 = (i + 2) % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
        c.e[i][j] = cmul_sub(cmul(x.e[i1][j1], x.e[i2][j2]), x.e[i1][j2], x.e[i2][j1]);
    }
    return c;
}

/* Smaller squares are treated as zero. */
#define NEGLIGIBLE_SQUARE 1e-200

/* x / |x|. In place of a zero matrix it gives the direction of the unit matrix, and NaN stays NaN. */
INLINE colour_matrix direction_of_matrix(colour_matrix x)
{
    const real floor =
        choose(where_greater(splat(NEGLIGIBLE_SQUARE), matrix_overlap(x, x)), splat(1), splat(0));
    UNROLL
    for (int i = 0; i < 3; i++)
        x.e[i][i].re += floor;
    return matrix_scale(1 / square_root(matrix_overlap(x, x)), x);
}

/* The cofactors of x's cofactors are det(x) x. That keeps more digits of the phase than the usual sum does,
 * if two singular values are small. Any phase serves for a singular x. */
INLINE cplx phase_of_determinant(colour_matrix x, colour_matrix cofactors)
{
    const colour_matrix multiple = cofactors_of(cofactors);
    cplx z = cplx_zero();
    FOR_EACH_ENTRY(i, j)
        z = cconj_mul_add(z, x.e[i][j], multiple.e[i][j]);
    z.re += choose(where_greater(splat(NEGLIGIBLE_SQUARE), cnorm2(z)), splat(1), splat(0));
    return cscale(1 / square_root(cnorm2(z)), z);
}

/* A zero matrix, as on an open boundary, stays zero. */
INLINE colour_matrix unitary_factor(colour_matrix x)
{
    /* Three steps bring any ratio of singular values below 2, and then each doubles the digits. */
    enum { STEPS = 9 };
    /* A matrix of rank 1 has no cofactors. This much of the unit matrix gives it some. */
    const scalar nudge = 1e-14;
    const bits is_zero = where_greater(splat(NEGLIGIBLE_SQUARE), matrix_overlap(x, x));
    x = direction_of_matrix(x);
    const colour_matrix first = cofactors_of(x);
    const bits has_rank_one = where_greater(splat(nudge * nudge), matrix_overlap(first, first));
    x = matrix_combine(splat(1), x, choose(has_rank_one, splat(100 * nudge), splat(0)), matrix_diagonal(1));

    for (int step = 0; step < STEPS; step++) {
        const colour_matrix cofactors = direction_of_matrix(cofactors_of(x));
        const cplx phase = phase_of_determinant(x, cofactors);
        FOR_EACH_ENTRY(i, j)
            x.e[i][j] = cmul_add(x.e[i][j], phase, cconj(cofactors.e[i][j]));
        x = direction_of_matrix(x);
    }
    return matrix_scale(choose(is_zero, splat(0), square_root(splat(3))), x);
}

#endif
