/* For kernel files in double precision: the inverse of a clover block (lib/device/record_sizes.h). */
#ifndef DSLASH_WILSON_BLOCK_INVERSE_H
#define DSLASH_WILSON_BLOCK_INVERSE_H

#include "dslash/wilson/site_term.h"

typedef struct {
    cplx e[6][6];
} block6;

INLINE cplx block_entry(const cplx *block, int row, int column)
{
    if (row == column)
        return cplx_of(diagonal_entry(block, row), splat(0));
    if (column < row)
        return block[below_diagonal(row, column)];
    return cconj(block[below_diagonal(column, row)]);
}

INLINE void set_from_block(block6 *m, const cplx *block)
{
    for (int row = 0; row < 6; row++)
        for (int column = 0; column < 6; column++)
            m->e[row][column] = block_entry(block, row, column);
}

/* m = block^2 + twist^2 */
INLINE void set_twisted_square(block6 *m, const cplx *block, double twist)
{
    for (int row = 0; row < 6; row++) {
        for (int column = 0; column < 6; column++) {
            cplx sum = cplx_of(splat(row == column ? twist * twist : 0), splat(0));
            for (int k = 0; k < 6; k++)
                sum = cmul_add(sum, block_entry(block, row, k), block_entry(block, k, column));
            m->e[row][column] = sum;
        }
    }
}

/* block = (m + m^+) / 2. The mean of both triangles keeps an inverse accurate; one alone squares the
 * condition number in its error. */
INLINE void set_hermitian_part(cplx *block, const block6 *m)
{
    for (int row = 0; row < 6; row += 2)
        block[row / 2] = cplx_of(m->e[row][row].re, m->e[row + 1][row + 1].re);
    for (int row = 1; row < 6; row++) {
        for (int column = 0; column < row; column++) {
            const cplx below = m->e[row][column], above = m->e[column][row];
            block[below_diagonal(row, column)] =
                cscale(splat(0.5), cplx_of(below.re + above.re, below.im - above.im));
        }
    }
}

INLINE void swap_where(bits mask, cplx *a, cplx *b)
{
    const cplx old_a = *a;
    *a = cchoose(mask, *b, old_a);
    *b = cchoose(mask, old_a, *b);
}

/* One step of Gauss-Jordan. Column k would become a unit vector, so the inverse's column takes its place. */
INLINE void eliminate_column(block6 *m, int k, wide *singular)
{
    const real norm2 = cnorm2(m->e[k][k]);
    const cplx reciprocal = cscale(1 / norm2, cconj(m->e[k][k]));
    *singular += choose(where_greater(norm2, splat(1e-30)), splat(0), splat(1)); /* NaN counts too */
    m->e[k][k] = cplx_of(splat(1), splat(0));
    for (int j = 0; j < 6; j++)
        m->e[k][j] = cmul(reciprocal, m->e[k][j]);
    for (int i = 0; i < 6; i++) {
        if (i == k)
            continue;
        const cplx factor = m->e[i][k];
        m->e[i][k] = cplx_zero();
        for (int j = 0; j < 6; j++)
            m->e[i][j] = cmul_sub(m->e[i][j], factor, m->e[k][j]);
    }
}

/* Each lane pivots for itself, as a block need not be positive. Swapping rows of a matrix swaps the columns
 * of its inverse, which is undone at the end. Adds the number of vanishing pivots to `singular`. */
INLINE void invert_in_place(block6 *m, wide *singular)
{
    bits swaps = bits_of(splat(0)); /* a stack, with a bit for each pair of rows */
    for (int k = 0; k < 6; k++) {
        for (int i = k + 1; i < 6; i++) {
            const bits is_larger = where_greater(cnorm2(m->e[i][k]), cnorm2(m->e[k][k]));
            swaps = swaps << 1 | (is_larger & 1);
            for (int j = 0; j < 6; j++)
                swap_where(is_larger, &m->e[k][j], &m->e[i][j]);
        }
        eliminate_column(m, k, singular);
    }
    for (int k = 5; k >= 0; k--) {
        for (int i = 5; i > k; i--) {
            const bits was_swapped = -(swaps & 1); /* all ones, or none */
            swaps >>= 1;
            for (int j = 0; j < 6; j++)
                swap_where(was_swapped, &m->e[j][k], &m->e[j][i]);
        }
    }
}

#endif
