#include "lib/fields/slice_kernels.h"

#include "lib/fields/quark_kernel.h"

struct place {
    int slice, site;
};

/* Extents are even, so the sites 2 n and 2 n + 1 of a slice differ in parity, and can share the number n. */
INLINE struct place place_of(const struct slice_args *a, int item, int lane)
{
    int x[4], slice = 0, site = 0;
    box_coordinates(a->extent, a->site[item * LANES + lane], x);
    UNROLL
    for (int mu = 3; mu >= 0; mu--) {
        if (mu == a->direction)
            slice = x[mu];
        else
            site = site * a->extent[mu] + x[mu];
    }
    const struct place place = {.slice = slice, .site = site / 2};
    return place;
}

/* The index of a column's slice. */
INLINE size_t row_of(const struct slice_args *a, int column, int slice)
{
    return (size_t)column * a->extent[a->direction] + slice;
}

INLINE void square_sites_item(const struct slice_args *a, struct work work, int record)
{
    struct place places[LANES];
    for (int lane = 0; lane < LANES; lane++)
        places[lane] = place_of(a, work.item, lane);
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        real words[2 * SPINOR], square = splat(0);
        for (int item = work.item * a->site_records; item < (work.item + 1) * a->site_records; item++) {
            load_words(words, a->field, item, column, 2 * record);
            UNROLL
            for (int w = 0; w < 2 * record; w++) {
                const real scaled = a->factor[column] * words[w];
                square += scaled * scaled;
            }
        }
        for (int lane = 0; lane < LANES; lane++)
            a->squares[row_of(a, column, places[lane].slice) * a->slice_sites + places[lane].site] =
                LANE(square, lane);
    }
}

/* An item is a part of a slice. */
INLINE void add_squares_item(const struct slice_args *a, struct work work)
{
    const int slice = work.item / SLICE_PARTS, part = work.item % SLICE_PARTS;
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const size_t row = row_of(a, a->launch.columns.index[slot], slice);
        double sum = 0;
        for (int site = part; site < a->slice_sites; site += SLICE_PARTS)
            sum += a->squares[row * a->slice_sites + site];
        a->parts[row * SLICE_PARTS + part] = sum;
    }
}

INLINE void clear_slices_item(const struct slice_args *a, struct work work, int record)
{
    int slices[LANES];
    for (int lane = 0; lane < LANES; lane++)
        slices[lane] = place_of(a, work.item, lane).slice;
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        real words[2 * SPINOR], weight = splat(0);
        for (int lane = 0; lane < LANES; lane++)
            LANE(weight, lane) = a->kept[row_of(a, column, slices[lane])];
        for (int item = work.item * a->site_records; item < (work.item + 1) * a->site_records; item++) {
            load_words(words, a->field, item, column, 2 * record);
            UNROLL
            for (int w = 0; w < 2 * record; w++)
                words[w] *= weight;
            store_words(a->field, item, column, 2 * record, words, false);
        }
    }
}

QUARK_KERNEL(square_sites, square_sites_item, struct slice_args, 0)
KERNEL(add_squares, add_squares_item, struct slice_args, 0)
QUARK_KERNEL(clear_slices, clear_slices_item, struct slice_args, 0)

KERNEL_TABLE(slice_kernels) = {QUARK_ENTRIES(square_sites), ENTRY(add_squares), QUARK_ENTRIES(clear_slices)};
