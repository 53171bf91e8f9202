#include "solvers/multigrid/cells.h"

#include <string.h>

/* What the tables of one parity are made from, on the host. */
struct draft {
    struct membership membership;
    int parity;
    int count; /* of cells */
    int lanes, items;
    bool cells_are_boxes; /* else each item is a cell */
    /* Of such a box, and their number along a sub-lattice. */
    int extent[4], cells[4];
};

static int common_divisor(int a, int b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* -1 if the place takes no part. */
static int aggregate_of(const struct draft *draft, int place, int part)
{
    const int site = coarse_site_of(&draft->membership, draft->parity, place, part);
    return site < 0 ? -1 : draft->membership.aggregate_at[site];
}

static int cell_of(const struct draft *draft, int item)
{
    int x[4];
    if (!draft->cells_are_boxes || !locate_place(&draft->membership, draft->parity, item * draft->lanes, x))
        return item;
    for (int mu = 0; mu < 4; mu++)
        x[mu] /= draft->extent[mu];
    return (int)box_index(draft->cells, x);
}

/* Lists the numbers below `count` by their keys, from first[key] on. Negative keys are left out. It is a
 * counting sort: `first` starts as zeros, comes to hold where each list ends, and is counted down from there.
 */
static void list_by_key(int *first, int *list, int keys, const int *key, int count)
{
    for (int n = 0; n < count; n++)
        if (key[n] >= 0)
            first[key[n]]++;
    for (int k = 0; k < keys; k++)
        first[k + 1] += first[k];
    for (int n = count - 1; n >= 0; n--)
        if (key[n] >= 0)
            list[--first[key[n]]] = n;
}

static void fill_cells(const struct cells *cells, const struct draft *draft, int part)
{
    const int count = draft->count;
    memset(cells->aggregate, -1, (size_t)count * draft->lanes * sizeof(int));
    for (int item = 0; item < draft->items; item++) {
        const int cell = cell_of(draft, item);
        cells->cell_of[item] = -1; /* unless one of its lanes takes part */
        for (int lane = 0; lane < draft->lanes; lane++) {
            const int aggregate = aggregate_of(draft, item * draft->lanes + lane, part);
            if (aggregate >= 0) {
                cells->cell_of[item] = cell;
                cells->aggregate[cell * draft->lanes + lane] = aggregate;
            }
        }
    }
    list_by_key(cells->first_item, cells->items, count, cells->cell_of, draft->items);
    list_by_key(cells->first_member, cells->members, draft->membership.coarse->volume, cells->aggregate,
                count * draft->lanes);
}

static void make_cells(struct cells *cells, struct pool *pool, const struct draft *draft, int part)
{
    struct pool scratch = {.device = pool->device};
    const size_t count = draft->count, places = count * draft->lanes;
    const struct index_table tables[] = {
        {.address = &cells->first_item, .entries = count + 1},
        {.address = &cells->items, .entries = draft->items},
        {.address = &cells->cell_of, .entries = draft->items},
        {.address = &cells->aggregate, .entries = places},
        {.address = &cells->first_member, .entries = draft->membership.coarse->volume + 1},
        {.address = &cells->members, .entries = places},
    };
    index_tables_draft(tables, COUNT_OF(tables), pool, &scratch);
    if (!device_skips_work(pool->device))
        fill_cells(cells, draft, part);
    index_tables_mirror(tables, COUNT_OF(tables), pool);
    pool_release(&scratch);
}

/* No lane's aggregate changes within a box whose extents divide both the block's and the sub-lattice's. The
 * lanes of a coarse field hold no sub-lattices, so there each item is a cell. */
static void shape_cells(struct draft *draft, const struct stencil *stencil)
{
    draft->count = draft->items;
    draft->cells_are_boxes = stencil->lanes == draft->lanes;
    if (!draft->cells_are_boxes)
        return;
    for (int mu = 0; mu < 4; mu++) {
        draft->extent[mu] = common_divisor(stencil->extent[mu], draft->membership.block[mu]);
        draft->cells[mu] = stencil->extent[mu] / draft->extent[mu];
    }
    draft->count = (int)box_volume(draft->cells);
}

void cells_create(struct cell_tables *tables, struct pool *pool, const struct field *fine,
                  const struct layout *coarse, const int block[4])
{
    struct pool scratch = {.device = pool->device};
    struct draft draft = {.membership = membership_of(&scratch, fine, coarse, block),
                          .lanes = target_lanes(field_target(fine)),
                          .items = field_items(fine)};
    shape_cells(&draft, layout_stencil(fine->space.layout, SINGLE));
    tables->count = draft.count;
    for (draft.parity = 0; draft.parity < 2; draft.parity++)
        for (int part = 0; part <= WHOLE_AGGREGATE; part++)
            make_cells(&tables->of[draft.parity][part], pool, &draft, part);
    pool_release(&scratch);
}
