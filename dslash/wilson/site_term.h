/* For kernel files: the site term's action on a spinor. */
#ifndef DSLASH_WILSON_SITE_TERM_H
#define DSLASH_WILSON_SITE_TERM_H

#include "lib/device/storage.h"

/* The real diagonal of a clover block comes first, with two entries to a complex number. */
INLINE real diagonal_entry(const cplx *block, int row)
{
    return row & 1 ? block[row / 2].im : block[row / 2].re;
}

/* Where entry (row, column) of a clover block is, for column < row. */
INLINE int below_diagonal(int row, int column)
{
    return 3 + row * (row - 1) / 2 + column;
}

INLINE cplx block_row_times(const cplx *block, int row, const cplx *v)
{
    cplx sum = cscale(diagonal_entry(block, row), v[row]);
    UNROLL
    for (int column = 0; column < 6; column++) {
        if (column < row)
            sum = cmul_add(sum, block[below_diagonal(row, column)], v[column]);
        else if (column > row)
            sum = cconj_mul_add(sum, block[below_diagonal(column, row)], v[column]);
    }
    return sum;
}

/* out = block v */
INLINE void multiply_block(cplx *out, const cplx *block, const cplx *v)
{
    UNROLL
    for (int row = 0; row < 6; row++)
        out[row] = block_row_times(block, row, v);
}

#if FEW_REGISTERS
/* v = block v, for a v in memory. It fills twelve registers, so the block's entries pass through one. */
INLINE void multiply_block_in_place(cplx *v, const cplx *block)
{
    cplx held[6];
    UNROLL
    for (int i = 0; i < 6; i++)
        held[i] = cplx_of(in_register(v[i].re), in_register(v[i].im));
    UNROLL
    for (int row = 0; row < 6; row++) {
        const cplx sum = block_row_times((const cplx *)untraced(block), row, held);
        in_memory(v)[row] = sum;
    }
}
#endif

INLINE void multiply_diagonal(cplx *out, scalar diagonal, const cplx *v)
{
    UNROLL
    for (int i = 0; i < 6; i++)
        out[i] = cscale(splat(diagonal), v[i]);
}

/* v = product + i twist v */
INLINE void add_twist(cplx *v, cplx *product, scalar twist)
{
    if (twist != 0) {
        UNROLL
        for (int i = 0; i < 6; i++)
            product[i] = add_turned(product[i], cscale(splat(twist), v[i]), 1);
    }
    UNROLL
    for (int i = 0; i < 6; i++)
        v[i] = product[i];
}

#endif
