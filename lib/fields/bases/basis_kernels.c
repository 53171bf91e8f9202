#include "lib/fields/bases/basis_kernels.h"

#include "lib/device/kernel.h"

INLINE struct view vector_of(const struct vectors *basis, int number)
{
    struct view vector = basis->first;
    vector.data = (char *)vector.data + number * basis->stride;
    return vector;
}

INLINE void products_item(const struct products_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx w[SPINOR], v[SPINOR];
        prefetch_ahead(a->w, work.item, column, WORDS_OF(SPINOR));
        load_record(w, SPINOR, a->w, work.item, column);
        UNROLL
        for (int n = 0; n < PRODUCTS_IN_A_SET; n++) {
            const int number = work.set * PRODUCTS_IN_A_SET + n;
            if (number >= a->basis.count)
                break;
            const struct view vector = vector_of(&a->basis, number);
            prefetch_ahead(vector, work.item, column, WORDS_OF(SPINOR));
            load_record(v, SPINOR, vector, work.item, column);
            add_inner_product(&sums_of(work, slot)[(size_t)2 * n], v, w, SPINOR);
        }
    }
}

INLINE double norm2_of(const struct terms_args *a, int number, int column)
{
    return a->norms2[number * MAX_COLUMNS + column];
}

INLINE void terms_item(const struct terms_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        const int length = a->lengths ? a->lengths[column] : a->basis.count;
        const dcomplex *weights = (const dcomplex *)scalars_of(a->weights, column);
        const double scale = a->norms2 ? a->size / sqrt(norm2_of(a, length - 1, column)) : 1;
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cplx_zero();
        if (a->adds)
            add_multiple(v, SPINOR, cplx_splat(dcomplex_of(scale, 0)), a->out, work.item, column);
        for (int n = 0; n < length; n++) {
            const dcomplex coefficient = dscale(a->norms2 ? -scale / norm2_of(a, n, column) : 1, weights[n]);
            add_multiple(v, SPINOR, cplx_splat(coefficient), vector_of(&a->basis, n), work.item, column);
        }
        if (a->launch.summing)
            add_norm2(sums_of(work, slot), v, SPINOR);
        store_record(a->out, work.item, column, v, SPINOR, false);
    }
}

KERNEL(products, products_item, struct products_args, 2 * PRODUCTS_IN_A_SET)
KERNEL(terms, terms_item, struct terms_args, 1)
KERNEL_TABLE(basis_kernels) = {ENTRY(products), ENTRY(terms)};
