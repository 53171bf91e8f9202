#include "dslash/coarse/strip_kernels.h"

#include "dslash/coarse/entries.h"
#include "lib/device/kernel.h"

/* The lanes of a strip that hold rows. */
INLINE int rows_in_strip(int first_row, int spinors)
{
    return LANES == 1 || first_row + LANES <= SPINOR * spinors ? LANES : SPINOR * spinors - first_row;
}

INLINE void collect_item(const struct strip_args *a, struct work work)
{
    const int site = work.item / a->strips, first_row = work.item % a->strips * LANES;
    cplx record[SPINOR];
    UNROLL
    for (int k = 0; k < SPINOR; k++) {
        record[k] = cplx_zero();
        for (int lane = 0; lane < rows_in_strip(first_row, a->spinors); lane++) {
            const struct entry entry =
                load_entry(entry_at(a->columns, a->spinors, site, first_row + lane, k));
            LANE(record[k].re, lane) = entry.re;
            LANE(record[k].im, lane) = entry.im;
        }
    }
    store_record(a->matrices, work.item, 0, record, SPINOR, false);
}

INLINE void extract_item(const struct strip_args *a, struct work work)
{
    const int site = work.item / a->strips, first_row = work.item % a->strips * LANES;
    cplx record[SPINOR];
    load_record(record, SPINOR, a->matrices, work.item, 0);
    for (int lane = 0; lane < rows_in_strip(first_row, a->spinors); lane++) {
        UNROLL
        for (int k = 0; k < SPINOR; k++)
            store_entry(entry_at(a->columns, a->spinors, site, first_row + lane, k), LANE(record[k].re, lane),
                        LANE(record[k].im, lane));
    }
}

KERNEL(collect, collect_item, struct strip_args, 0)
KERNEL(extract, extract_item, struct strip_args, 0)

KERNEL_TABLE(strip_kernels) = {ENTRY(collect), ENTRY(extract)};
