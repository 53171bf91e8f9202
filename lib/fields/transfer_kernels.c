#include "lib/fields/transfer_kernels.h"

#include "lib/fields/quark_kernel.h"

INLINE char *plain_quark(const struct transfer_args *a, int item, int lane, int column)
{
    const int site = a->site[item / a->site_records * LANES + lane];
    const int numbers_before = item % a->site_records * (a->layout.numbers / a->site_records);
    return plain_record(&a->layout, a->plain[column], site, a->parity) +
           numbers_before * (a->layout.single ? sizeof(float) : sizeof(double));
}

INLINE bool is_zero(const real *words, int record)
{
    bits any = bits_of(words[0]);
    UNROLL
    for (int w = 1; w < 2 * record; w++)
        any |= bits_of(words[w]);
    return !in_any_lane(any);
}

/* A CPU writes no zeros over zeros, so most pages of a point source never take memory or bandwidth. A GPU's
 * field may hold anything, or nothing yet. */
#ifdef GPU_LAYOUT
enum { SPARES_PAGES = false };
#else
enum { SPARES_PAGES = true };
#endif

INLINE void gather_item(const struct transfer_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        real words[2 * SPINOR];
        for (int lane = 0; lane < LANES; lane++) {
            const char *quark = plain_quark(a, work.item, lane, column);
            UNROLL
            for (int w = 0; w < 2 * record; w++)
                LANE(words[w], lane) = plain_get(&a->layout, quark, w);
        }
        if (SPARES_PAGES && is_zero(words, record)) {
            real old[2 * SPINOR];
            load_words(old, a->field, work.item, column, 2 * record);
            if (is_zero(old, record))
                continue;
        }
        store_words(a->field, work.item, column, 2 * record, words, false);
    }
}

INLINE void scatter_item(const struct transfer_args *a, struct work work, int record)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        real words[2 * SPINOR];
        load_words(words, a->field, work.item, column, 2 * record);
        for (int lane = 0; lane < LANES; lane++) {
            char *quark = plain_quark(a, work.item, lane, column);
            UNROLL
            for (int w = 0; w < 2 * record; w++)
                plain_set(&a->layout, quark, w, LANE(words[w], lane));
        }
    }
}

QUARK_KERNEL(gather, gather_item, struct transfer_args, 0)
QUARK_KERNEL(scatter, scatter_item, struct transfer_args, 0)

KERNEL_TABLE(transfer_kernels) = {QUARK_ENTRIES(gather), QUARK_ENTRIES(scatter)};
