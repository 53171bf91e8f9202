#include "lib/algebra_kernels.h"

#include "lib/kernel.h"

INLINE void combine_item(const struct combine_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cplx_zero();
        if (a->x.data)
            add_multiple(v, cplx_splat(a->a[column]), a->x, work.item, column);
        if (a->y.data)
            add_multiple(v, cplx_splat(a->b[column]), a->y, work.item, column);
        if (a->launch.summing)
            add_norm2(sums_of(work, slot) + SUM_NORM2, v, SPINOR);
        if (a->probe.data) {
            cplx probe[SPINOR];
            load_record(probe, SPINOR, a->probe, work.item, a->probe.columns > 1 ? column : 0);
            add_inner_product(sums_of(work, slot) + SUM_PROBE, probe, v, SPINOR);
        }
        if (a->out.data)
            store_record(a->out, work.item, column, v, SPINOR, a->streaming);
    }
}

INLINE void narrow_item(const struct convert_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        load_from_double(v, SPINOR, a->factor[column], a->wide, work.item, column);
        store_record(a->narrow, work.item, column, v, SPINOR, a->streaming);
    }
}

INLINE void absorb_item(const struct convert_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        real part[2 * SPINOR];
        load_words(part, a->narrow, work.item, column, 2 * SPINOR);
        UNROLL
        for (int w = 0; w < 2 * SPINOR; w++) {
            wide total;
            load_wide(&total, a->wide, work.item, column, 2 * SPINOR, w);
            total += a->factor[column] * CONVERT(part[w], wide);
            store_wide(a->wide, work.item, column, 2 * SPINOR, w, &total);
            part[w] = splat(0);
        }
        store_words(a->narrow, work.item, column, 2 * SPINOR, part, false);
    }
}

KERNEL(combine, combine_item, struct combine_args, SUM_PROBE + 2)
KERNEL(narrow, narrow_item, struct convert_args, 0)
KERNEL(absorb, absorb_item, struct convert_args, 0)

KERNEL_TABLE(algebra_kernels) = {ENTRY(combine), ENTRY(narrow), ENTRY(absorb)};
