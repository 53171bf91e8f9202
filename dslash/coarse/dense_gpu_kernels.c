/* The coarse hop on a GPU. A coarse level may have only 16 sites of a parity, so even the sum along a row is
 * shared out. A team has two rows of a site, in the columns of a tile. Each member takes one spinor of every
 * few terms, and at the end they add up their sums. With 24 vectors, a site has four spinors:
 *
 *     member       0 1 2 3   4 5 6 7
 *     spinor       0 1 2 3   0 1 2 3
 *     terms        0, 2, ... 1, 3, ...
 *
 * Ghosts are in a field's order. */
#include "dslash/coarse/dense_kernels.h"

#ifdef GPU_LAYOUT
#include "dslash/coarse/entries.h"
#include "lib/device/kernel.h"
#include "lib/device/team.h"

static_assert(MAX_COLUMNS / (SPINOR / 2) <= TEAM, "a team has a member for each spinor of a site");
static_assert(GPU_TILE * TEAM_ROWS == TEAM, "and one for each of its sums");

/* A bit for each slot of the tile that is not behind a shut gate. */
INLINE unsigned open_slots(const struct columns *columns, int first_slot, int width)
{
    unsigned open = (1U << width) - 1;
    if (!columns->gate)
        return open;
    UNROLL
    for (int c = 0; c < width; c++)
        if (!columns->gate[columns->index[first_slot + c]])
            open &= ~(1U << c);
    return open;
}

/* A column that is not open may hold anything, so an open one is read in its place. With a branch around each
 * column instead, nvcc unpacks the matrix anew for each. */
INLINE void choose_slots(int *slots, unsigned open, int first_slot, int width)
{
    int stand_in = 0;
    UNROLL
    for (int c = 1; c < width; c++)
        stand_in = open >> c & 1 ? c : stand_in;
    UNROLL
    for (int c = 0; c < width; c++)
        slots[c] = first_slot + (open >> c & 1 ? c : stand_in);
}

/* A thread's part of the work. */
struct seat {
    int site, team; /* of the site */
    int member, spinor;
};

INLINE struct seat seat_of(const struct dense_args *a, unsigned item)
{
    const unsigned items = a->items_per_site, member = item % TEAM;
    return {(int)(item / items), (int)(item % items / TEAM), (int)member, (int)(member % a->spinors)};
}

/* A team's rows lie far apart, so that the teams of a warp read neighbouring ones at once. */
INLINE int row_of(const struct dense_args *a, const struct seat *seat, int r)
{
    return r * a->spinors * (SPINOR / TEAM_ROWS) + seat->team;
}

/* sums += the term's columns that act on the thread's spinor, times that spinor */
INLINE void add_products(cplx (*sums)[TEAM_ROWS], const struct dense_args *a, const struct dense_term *term,
                         const struct seat *seat, const int *slots, int width)
{
    const int entry = term->neighbour ? term->neighbour[seat->site] : seat->site << NEIGHBOUR_SHIFT;
    const bool is_ghost = entry & NEIGHBOUR_GHOST;
    const struct view in = term->in[is_ghost ? IN_GHOSTS : IN_FIELD];
    const int place = (entry >> NEIGHBOUR_SHIFT) * a->spinors + seat->spinor;

    cplx matrix[TEAM_ROWS][SPINOR];
    real unit[TEAM_ROWS];
    UNROLL
    for (int r = 0; r < TEAM_ROWS; r++)
        unit[r] = load_in_units(matrix[r], SPINOR, term->matrices,
                                seat->site * a->spinors * SPINOR + row_of(a, seat, r), seat->spinor);
    UNROLL
    for (int c = 0; c < width; c++) {
        cplx v[SPINOR];
        load_unpacked(v, SPINOR, in, place, is_ghost ? slots[c] : a->columns.index[slots[c]]);
        UNROLL
        for (int r = 0; r < TEAM_ROWS; r++) {
            cplx product = cplx_zero();
            UNROLL
            for (int k = 0; k < SPINOR; k++)
                product = cmul_add(product, matrix[r][k], v[k]);
            sums[c][r] = cadd(sums[c][r], cscale(unit[r], product));
        }
    }
}

/* out = factor sum + y_factor y, in one row and column */
INLINE void store_row(const struct dense_args *a, int site, int row, int column, cplx sum)
{
    cplx out = cscale(a->factor, sum);
    if (a->y.data) {
        const struct entry y = load_entry(entry_at(a->y, a->spinors, site, row, column));
        out = cadd(out, cscale(a->y_factor, cplx_of(y.re, y.im)));
    }
    store_entry(entry_at(a->out, a->spinors, site, row, column), out.re, out.im);
}

INLINE void dense_tile(const struct dense_args *a, int item, int first_slot, int width)
{
    const unsigned open = open_slots(&a->columns, first_slot, width);
    if (!open)
        return;
    int slots[GPU_TILE];
    choose_slots(slots, open, first_slot, width);
    const struct seat seat = seat_of(a, item);
    const int terms_at_once = TEAM / a->spinors, first_term = seat.member / a->spinors;
    const int end_term = first_term < terms_at_once ? a->term_count : 0; /* two members may be left over */

    cplx sums[GPU_TILE][TEAM_ROWS] = {};
    NO_UNROLL
    for (int n = first_term; n < end_term; n += terms_at_once)
        add_products(sums, a, &a->terms[n], &seat, slots, width);

    /* Each member gets the whole sum of one row and column. */
    real re[TEAM], im[TEAM];
    UNROLL
    for (int i = 0; i < width * TEAM_ROWS; i++) {
        re[i] = sums[i / TEAM_ROWS][i % TEAM_ROWS].re;
        im[i] = sums[i / TEAM_ROWS][i % TEAM_ROWS].im;
    }
    const cplx sum = cplx_of(team_sums(re, width * TEAM_ROWS), team_sums(im, width * TEAM_ROWS));
    const int own_column = seat.member / TEAM_ROWS;
    if (open >> own_column & 1)
        store_row(a, seat.site, row_of(a, &seat, seat.member % TEAM_ROWS),
                  a->columns.index[first_slot + own_column], sum);
}

INLINE void dense_item(const struct dense_args *a, struct work work)
{
    const struct tile tile = a->tiles[work.first_slot];
    if (tile.width == GPU_TILE)
        dense_tile(a, work.item, tile.first_slot, GPU_TILE);
    else if (tile.width == GPU_TILE / 2)
        dense_tile(a, work.item, tile.first_slot, GPU_TILE / 2);
    else
        dense_tile(a, work.item, tile.first_slot, 1);
}

INLINE void coarse_pack_item(const struct coarse_pack_args *a, struct work work)
{
    const struct packed_spinor spinor = packed_spinor_of(a, work.item);
    real words[WORDS];
    load_words(words, a->in, spinor.place, a->launch.columns.index[work.first_slot], WORDS);
    store_words(a->faces[spinor.direction], spinor.ghost, work.first_slot, WORDS, words, false);
}

KERNEL(dense, dense_item, struct dense_args, 0)
KERNEL(coarse_pack, coarse_pack_item, struct coarse_pack_args, 0)

KERNEL_TABLE(dense_kernels) = {ENTRY(dense), ENTRY(coarse_pack)};
#endif
