#include "lib/fields/basis_kernels.h"

#include "lib/device/kernel.h"

INLINE void products_item(const struct products_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx w[SPINOR], v[SPINOR];
        prefetch_ahead(a->w, work.item, column, WORDS_OF(SPINOR));
        load_record(w, SPINOR, a->w, work.item, column);
        UNROLL
        for (int n = 0; n < PRODUCTS_AT_ONCE; n++) {
            if (n >= a->count)
                break;
            prefetch_ahead(a->basis[n], work.item, column, WORDS_OF(SPINOR));
            load_record(v, SPINOR, a->basis[n], work.item, column);
            add_inner_product(&sums_of(work, slot)[(size_t)2 * n], v, w, SPINOR);
        }
    }
}

INLINE void terms_item(const struct terms_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cplx_zero();
        for (int n = 0; n < a->count; n++)
            add_multiple(v, cplx_splat(a->coefficients[n][column]), a->terms[n], work.item, column);
        if (a->launch.summing)
            add_norm2(sums_of(work, slot), v, SPINOR);
        store_record(a->out, work.item, column, v, SPINOR, false);
    }
}

KERNEL(products, products_item, struct products_args, 2 * PRODUCTS_AT_ONCE)
KERNEL(terms, terms_item, struct terms_args, 1)

KERNEL_TABLE(basis_kernels) = {ENTRY(products), ENTRY(terms)};
