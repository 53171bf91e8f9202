/* The coarse hop on a CPU. Lanes are rows of a matrix, and each number of a spinor goes to all of them. */
#include "dslash/coarse/dense_kernels.h"

#ifndef GPU_LAYOUT
#include "dslash/coarse/entries.h"
#include "lib/device/kernel.h"

/* Ghosts have no lanes: [slot][spinor][word]. */
INLINE scalar *ghost_at(struct view ghosts, int ghost, int slot)
{
    return (scalar *)ghosts.data + ((size_t)slot * ghosts.items + ghost) * WORDS;
}

/* sums += the term's columns that act on one spinor of a site, times that spinor, which is at `place` */
INLINE void add_products(cplx *sums, const struct dense_args *a, const struct dense_term *term, int item,
                         int spinor, bool is_ghost, int place, int first_slot, int width)
{
    const ptrdiff_t word_step = is_ghost ? 1 : LANES;
    const scalar *v[CPU_TILE];
    const real *words = record_of(term->matrices, item, spinor, WORDS_OF(SPINOR));
    UNROLL
    for (int c = 0; c < width; c++)
        v[c] = is_ghost ? ghost_at(term->in[IN_GHOSTS], place, first_slot + c)
                        : word_at(term->in[IN_FIELD], place, a->columns.index[first_slot + c], WORDS, 0);
    NO_UNROLL /* or the entries are unpacked early, and spilled */
    for (int k = 0; k < SPINOR; k++) {
        const cplx entry = spinor_number(words, k);
        const ptrdiff_t re = word_step * 2 * k, im = re + word_step;
        UNROLL
        for (int c = 0; c < width; c++)
            sums[c] = cmul_add(sums[c], entry, cplx_of(splat(v[c][re]), splat(v[c][im])));
    }
}

INLINE void dense_tile(const struct dense_args *a, int item, int first_slot, int width)
{
    const int site = item / a->items_per_site, first_row = item % a->items_per_site * LANES;
    cplx sums[CPU_TILE];
    UNROLL
    for (int c = 0; c < width; c++)
        sums[c] = cplx_zero();
    for (const struct dense_term *term = a->terms; term < a->terms + a->term_count; term++) {
        const int entry = term->neighbour ? term->neighbour[site] : site << NEIGHBOUR_SHIFT;
        for (int spinor = 0; spinor < a->spinors; spinor++) {
            const int place = (entry >> NEIGHBOUR_SHIFT) * a->spinors + spinor;
            prefetch_ahead(term->matrices, item, spinor, WORDS_OF(SPINOR));
            if (entry & NEIGHBOUR_GHOST)
                add_products(sums, a, term, item, spinor, true, place, first_slot, width);
            else
                add_products(sums, a, term, item, spinor, false, place, first_slot, width);
        }
    }

    cplx result[CPU_TILE];
    UNROLL
    for (int c = 0; c < width; c++)
        result[c] = cscale(splat(a->factor), sums[c]);
    for (int lane = 0; lane < LANES && first_row + lane < SPINOR * a->spinors; lane++) {
        UNROLL
        for (int c = 0; c < width; c++) {
            const int row = first_row + lane, column = a->columns.index[first_slot + c];
            scalar re = LANE(result[c].re, lane), im = LANE(result[c].im, lane);
            if (a->y.data) {
                const struct entry y = load_entry(entry_at(a->y, a->spinors, site, row, column));
                re += a->y_factor * y.re;
                im += a->y_factor * y.im;
            }
            store_entry(entry_at(a->out, a->spinors, site, row, column), re, im);
        }
    }
}

INLINE void dense_item(const struct dense_args *a, struct work work)
{
    for (int n = work.first_slot; n < work.end_slot; n++) {
        const struct tile tile = a->tiles[n];
        if (tile.width == CPU_TILE)
            dense_tile(a, work.item, tile.first_slot, CPU_TILE);
        else if (tile.width == CPU_TILE / 2)
            dense_tile(a, work.item, tile.first_slot, CPU_TILE / 2);
        else
            dense_tile(a, work.item, tile.first_slot, 1);
    }
}

INLINE void coarse_pack_item(const struct coarse_pack_args *a, struct work work)
{
    const struct packed_spinor spinor = packed_spinor_of(a, work.item);
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        scalar *to = ghost_at(a->faces[spinor.direction], spinor.ghost, slot);
        for (int w = 0; w < WORDS; w++)
            to[w] = *word_at(a->in, spinor.place, a->launch.columns.index[slot], WORDS, w);
    }
}

KERNEL(dense, dense_item, struct dense_args, 0)
KERNEL(coarse_pack, coarse_pack_item, struct coarse_pack_args, 0)

KERNEL_TABLE(dense_kernels) = {ENTRY(dense), ENTRY(coarse_pack)};
#endif
