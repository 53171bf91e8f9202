#include "lib/fields/advance_kernels.h"

#include "lib/fields/quark_kernel.h"

INLINE void advance_item(const struct advance_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        const struct advance_weights *weights = &a->weights[column];
        const cplx alpha = cplx_splat(weights->alpha), omega = cplx_splat(weights->omega);
        cplx x[SPINOR], r[SPINOR], p[SPINOR];
        prefetch_ahead(a->p, work.item, column, WORDS_OF(record));
        load_record(p, record, a->p, work.item, column);
        prefetch_ahead(a->r, work.item, serving(a->r, column), WORDS_OF(record));
        load_record(r, record, a->r, work.item, serving(a->r, column));
        prefetch_ahead(a->x, work.item, column, 2 * record);
        load_unpacked(x, record, a->x, work.item, column);
        UNROLL
        for (int i = 0; i < record; i++)
            x[i] = cmul_add(cmul_add(x[i], alpha, p[i]), omega, r[i]);
        store_unpacked(a->x, work.item, column, x, record, false);

        if (a->t.data) {
            const cplx minus_omega = cscale(splat(-1), omega);
            add_multiple(r, record, minus_omega, a->t, work.item, column);
            add_multiple(p, record, minus_omega, a->v, work.item, column);
            store_record(a->r, work.item, column, r, record, false);
        }
        const cplx beta = cplx_splat(weights->beta);
        const real renewal = splat((scalar)weights->renewal);
        UNROLL
        for (int i = 0; i < record; i++)
            p[i] = cmul_add(cscale(renewal, r[i]), beta, p[i]);
        store_record(a->p, work.item, column, p, record, false);
    }
}

QUARK_KERNEL(advance, advance_item, struct advance_args, 0)

KERNEL_TABLE(advance_kernels) = {QUARK_ENTRIES(advance)};
