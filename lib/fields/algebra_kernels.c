#include "lib/fields/algebra_kernels.h"

#include "lib/fields/quark_kernel.h"

INLINE void combine_item(const struct combine_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < record; i++)
            v[i] = cplx_zero();
        struct weights weights = {a->a[column], a->b[column]};
        if (a->weights)
            weights = a->weights[column];
        if (a->x.data)
            add_multiple(v, record, cplx_splat(weights.a), a->x, work.item, serving(a->x, column));
        if (a->y.data)
            add_multiple(v, record, cplx_splat(weights.b), a->y, work.item, column);
        if (a->negates_second_half) {
            UNROLL
            for (int i = record / 2; i < record; i++)
                v[i] = cscale(splat(-1), v[i]);
        }
        if (a->launch.summing)
            add_norm2(sums_of(work, slot) + SUM_NORM2, v, record);
        if (a->probe.data) {
            cplx probe[SPINOR];
            load_record(probe, record, a->probe, work.item, serving(a->probe, column));
            add_inner_product(sums_of(work, slot) + SUM_PROBE, probe, v, record);
        }
        if (a->out.data)
            store_record(a->out, work.item, column, v, record, a->streaming);
    }
}

/* Where load_from_double and add_to_double find the numbers of a narrow item and column. */
struct wide_place {
    struct view view;
    int item, column;
};

/* On a CPU the two items in double precision lie a site's records apart, so those must pass for columns. */
INLINE struct wide_place wide_place_of(const struct convert_args *a, int item, int column)
{
    struct wide_place place = {.view = a->wide, .item = item, .column = column};
#ifndef GPU_LAYOUT
    if (a->site_records > 1) {
        place.item = item / a->site_records;
        place.column += item % a->site_records * a->wide.columns;
        place.view.columns *= a->site_records;
    }
#endif
    return place;
}

INLINE void narrow_item(const struct convert_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        const struct wide_place from = wide_place_of(a, work.item, column);
        load_from_double(v, record, a->factor[column], from.view, from.item, from.column);
        store_record(a->narrow, work.item, column, v, record, a->streaming);
    }
}

INLINE void absorb_item(const struct convert_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        const struct wide_place to = wide_place_of(a, work.item, column);
        cplx part[SPINOR];
        load_record(part, record, a->narrow, work.item, column);
        UNROLL
        for (int i = 0; i < record; i++)
            add_to_double(to.view, to.item, to.column, record, i, a->factor[column], part[i]);
        UNROLL
        for (int i = 0; i < record; i++)
            part[i] = cplx_zero();
        store_record(a->narrow, work.item, column, part, record, false);
    }
}

/* A start for an iteration needs no good generator: this is SplitMix64's mixing of a counter. */
INLINE void noise_item(const struct noise_args *a, struct work work, int record)
{
    const int *sites = a->site + work.item / a->site_records * LANES;
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        memset(v, 0, sizeof v);
        for (int lane = 0; lane < LANES; lane++) {
            const uint64_t place = (uint64_t)global_site(&a->geometry, sites[lane]) * a->site_records +
                                   work.item % a->site_records;
            const uint64_t first = (place * MAX_COLUMNS + column) * record;
            UNROLL
            for (int i = 0; i < record; i++) {
                uint64_t z = (first + i + 1) * 0x9e3779b97f4a7c15U;
                z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
                z = (z ^ z >> 27) * 0x94d049bb133111ebU;
                LANE(v[i].re, lane) = (scalar)(int32_t)(z >> 32) * 0x1p-31F;
                LANE(v[i].im, lane) = (scalar)(int32_t)(z ^ z >> 31) * 0x1p-31F;
            }
        }
        store_record(a->out, work.item, column, v, record, false);
    }
}

QUARK_KERNEL(combine, combine_item, struct combine_args, SUM_PROBE + 2)
QUARK_KERNEL(narrow, narrow_item, struct convert_args, 0)
QUARK_KERNEL(absorb, absorb_item, struct convert_args, 0)
QUARK_KERNEL(noise, noise_item, struct noise_args, 0)

KERNEL_TABLE(algebra_kernels) = {QUARK_ENTRIES(combine), QUARK_ENTRIES(narrow), QUARK_ENTRIES(absorb),
                                 QUARK_ENTRIES(noise)};
