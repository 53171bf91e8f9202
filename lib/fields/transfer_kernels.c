#include "lib/fields/transfer_kernels.h"

#include "lib/device/kernel.h"

INLINE char *plain_spinor(const struct transfer_args *a, int item, int lane, int column)
{
    return plain_record(&a->layout, a->plain[column], a->site[item * LANES + lane], a->parity);
}

INLINE bool is_zero(const real *words)
{
    bits any = bits_of(words[0]);
    UNROLL
    for (int w = 1; w < 2 * SPINOR; w++)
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

INLINE void gather_item(const struct transfer_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        real words[2 * SPINOR];
        for (int lane = 0; lane < LANES; lane++) {
            const char *spinor = plain_spinor(a, work.item, lane, column);
            UNROLL
            for (int w = 0; w < 2 * SPINOR; w++)
                LANE(words[w], lane) = plain_get(&a->layout, spinor, w);
        }
        if (SPARES_PAGES && is_zero(words)) {
            real old[2 * SPINOR];
            load_words(old, a->field, work.item, column, 2 * SPINOR);
            if (is_zero(old))
                continue;
        }
        store_words(a->field, work.item, column, 2 * SPINOR, words, false);
    }
}

INLINE void scatter_item(const struct transfer_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        real words[2 * SPINOR];
        load_words(words, a->field, work.item, column, 2 * SPINOR);
        for (int lane = 0; lane < LANES; lane++) {
            char *spinor = plain_spinor(a, work.item, lane, column);
            UNROLL
            for (int w = 0; w < 2 * SPINOR; w++)
                plain_set(&a->layout, spinor, w, LANE(words[w], lane));
        }
    }
}

KERNEL(gather, gather_item, struct transfer_args, 0)
KERNEL(scatter, scatter_item, struct transfer_args, 0)

KERNEL_TABLE(transfer_kernels) = {ENTRY(gather), ENTRY(scatter)};
