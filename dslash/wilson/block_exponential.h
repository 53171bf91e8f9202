/* For kernel files in double precision: the exponential of a clover block (lib/device/record_sizes.h). */
#ifndef DSLASH_WILSON_BLOCK_EXPONENTIAL_H
#define DSLASH_WILSON_BLOCK_EXPONENTIAL_H

#include "dslash/wilson/site_term.h"

/* Sets the entries of a Hermitian block that lie in one column, on the diagonal or below it. */
INLINE void set_block_column(cplx *block, int column, const cplx *entries)
{
    if (column % 2)
        block[column / 2].im = entries[column].re;
    else
        block[column / 2].re = entries[column].re;
    for (int row = column + 1; row < 6; row++)
        block[below_diagonal(row, column)] = entries[row];
}

/* v = exp(weight block) v by Taylor's series. For |weight block| <= 1, the first term left out is below
 * 1e-17. */
INLINE void multiply_by_series(cplx *v, const cplx *block, double weight)
{
    enum { ORDER = 18 };
    cplx sum[6], product[6];
    memcpy(sum, v, sizeof sum);
    NO_UNROLL
    for (int n = ORDER; n > 0; n--) {
        multiply_block(product, block, sum);
        UNROLL
        for (int i = 0; i < 6; i++)
            sum[i] = cadd(v[i], cscale(splat(weight / n), product[i]));
    }
    memcpy(v, sum, sizeof sum);
}

/* The root of the sum of all squares bounds the norm. Beyond the limit, an exponential overflows anyway. */
INLINE int steps_for(const cplx *block, double weight)
{
    enum { MOST_STEPS = 2000 };
    real squares = splat(0);
    for (int n = 0; n < CLOVER_BLOCK; n++)
        squares += (n < below_diagonal(1, 0) ? 1 : 2) * weight * weight * cnorm2(block[n]);
    int steps = 1;
    while (steps < MOST_STEPS && in_any_lane(where_greater(squares, splat(steps * steps))))
        steps++;
    return steps;
}

/* out = factor exp(weight block), as a product of series. */
INLINE void set_exponential(cplx *out, real factor, const cplx *block, double weight)
{
    const int steps = steps_for(block, weight);
    NO_UNROLL
    for (int column = 0; column < 6; column++) {
        cplx v[6];
        UNROLL
        for (int row = 0; row < 6; row++)
            v[row] = cplx_of(row == column ? factor : splat(0), splat(0));
        NO_UNROLL
        for (int step = 0; step < steps; step++)
            multiply_by_series(v, block, weight / steps);
        set_block_column(out, column, v);
    }
}

#endif
