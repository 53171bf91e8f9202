#include "physics/quarks/matrix_kernels.h"

#include "lib/fields/quark_kernel.h"

INLINE void clear(cplx *v, int record)
{
    UNROLL
    for (int i = 0; i < record; i++)
        v[i] = cplx_zero();
}

/* v = the column of `in` times on_source. Gamma matrices are mostly zero. */
INLINE void mix_columns(cplx *v, const struct spin_args *a, int item, int column)
{
    clear(v, SPINOR);
    NO_UNROLL
    for (int spin = 0; spin < 4; spin++) {
        const dcomplex weight = a->on_source.e[spin][column / 3];
        if (weight.re != 0 || weight.im != 0)
            add_multiple(v, SPINOR, cplx_splat(weight), a->in, item, 3 * spin + column % 3);
    }
}

INLINE void multiply_spins_item(const struct spin_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR], product[SPINOR];
        if (a->mixes_columns)
            mix_columns(v, a, work.item, column);
        else
            load_unpacked(v, SPINOR, a->in, work.item, column);
        clear(product, SPINOR);
        UNROLL
        for (int i = 0; i < SPINOR; i++) {
            UNROLL
            for (int spin = 0; spin < 4; spin++)
                product[i] = cmul_add(product[i], cplx_splat(a->on_sink.e[i / 3][spin]), v[3 * spin + i % 3]);
        }
        store_unpacked(a->out, work.item, column, product, SPINOR, false);
    }
}

INLINE void multiply_item(const struct matrix_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx product[SPINOR];
        clear(product, record);
        NO_UNROLL
        for (int k = 0; k < record; k++)
            add_multiple(product, record, load_number(a->right, work.item, column, record, k), a->left,
                         work.item, k);
        store_unpacked(a->out, work.item, column, product, record, false);
    }
}

INLINE void transpose_item(const struct matrix_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx row[SPINOR];
        UNROLL
        for (int i = 0; i < record; i++) {
            const cplx entry = load_number(a->left, work.item, i, record, column);
            row[i] = a->conjugates ? cconj(entry) : entry;
        }
        store_unpacked(a->out, work.item, column, row, record, false);
    }
}

/* sum + left^+ right, for one column */
INLINE cplx add_overlap(cplx sum, const struct overlap_args *a, int item, int column, int record)
{
    if (!a->left.data)
        return cadd(sum, load_number(a->right, item, column, record, column));
    cplx left[SPINOR], right[SPINOR];
    load_unpacked(left, record, a->left, item, column);
    load_unpacked(right, record, a->right, item, column);
    UNROLL
    for (int i = 0; i < record; i++)
        sum = cconj_mul_add(sum, left[i], right[i]);
    return sum;
}

INLINE void overlap_item(const struct overlap_args *a, struct work work, int record)
{
    cplx sum = cplx_zero();
    NO_UNROLL
    for (int column = 0; column < a->columns; column++)
        sum = add_overlap(sum, a, work.item, column, record);
    for (int lane = 0; lane < LANES; lane++)
        store_dcomplex(&a->out.values[a->out.site[work.item * LANES + lane]],
                       dcomplex_of(LANE(sum.re, lane), LANE(sum.im, lane)));
}

KERNEL(multiply_spins, multiply_spins_item, struct spin_args, 0)
QUARK_KERNEL(multiply_matrices, multiply_item, struct matrix_args, 0)
QUARK_KERNEL(transpose, transpose_item, struct matrix_args, 0)
QUARK_KERNEL(overlap, overlap_item, struct overlap_args, 0)

KERNEL_TABLE(matrix_kernels) = {ENTRY(multiply_spins), QUARK_ENTRIES(multiply_matrices),
                                QUARK_ENTRIES(transpose), QUARK_ENTRIES(overlap)};
