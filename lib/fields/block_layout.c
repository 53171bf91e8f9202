#include "lib/fields/block_layout.h"

int block_item(const struct layout *layout, int vector, int site)
{
    const int items_of_block = (int)box_volume(layout->stencils->extent) / 2;
    return vector * items_of_block + site / 2;
}

static void link_site(const struct layout *layout, int vector, int site)
{
    const struct stencil *stencil = layout->stencils;
    const int item = block_item(layout, vector, site);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const int mu = axis_of(direction);
        int x[4];
        box_coordinates(stencil->extent, site, x);
        const int parity = parity_of(x);
        x[mu] += sign_of(direction);
        const bool leaves = x[mu] < 0 || x[mu] == stencil->extent[mu];
        const int neighbour = leaves ? item : block_item(layout, vector, (int)box_index(stencil->extent, x));
        stencil->neighbour[parity][(size_t)direction * stencil->items + item] = neighbour << NEIGHBOUR_SHIFT;
        if (leaves)
            layout->cuts[parity][item] |= 1 << direction;
    }
}

static void fill_tables(const struct layout *layout, int vectors, int *last_reader)
{
    const struct stencil *stencil = layout->stencils;
    for (int vector = 0; vector < vectors; vector++)
        for (int site = 0; site < box_volume(stencil->extent); site++)
            link_site(layout, vector, site);
    for (int parity = 0; parity < 2 && stencil->lanes > 1; parity++)
        list_fresh_neighbours(stencil, parity, last_reader);
}

void layout_create_blocks(struct layout *layout, struct device *device, const int extent[4], int vectors)
{
    const int lanes = target_lanes(device->target), items = vectors * (int)box_volume(extent) / 2;
    *layout = (struct layout){.pool = {.device = device},
                              .geometry = {.volume = 2 * items * lanes},
                              .stencils[0] = {.lanes = lanes, .items = items, .extent = {XYZT(extent)}}};
    struct stencil *stencil = layout->stencils;
    const size_t fresh = lanes > 1 ? (size_t)items * FRESH_NEIGHBOURS : 0;
    const struct index_table tables[] = {
        {.address = &stencil->neighbour[EVEN], .entries = (size_t)items * DIRECTIONS},
        {.address = &stencil->neighbour[ODD], .entries = (size_t)items * DIRECTIONS},
        {.address = &layout->cuts[EVEN], .entries = items},
        {.address = &layout->cuts[ODD], .entries = items},
        {.address = &stencil->fresh[EVEN], .entries = fresh},
        {.address = &stencil->fresh[ODD], .entries = fresh},
    };
    struct pool scratch = {.device = device};
    index_tables_draft(tables, COUNT_OF(tables), &layout->pool, &scratch);
    int *last_reader = pool_take(&scratch, HOST_MEMORY, items * sizeof(int));
    if (!device_skips_work(device))
        fill_tables(layout, vectors, last_reader);
    index_tables_mirror(tables, COUNT_OF(tables), &layout->pool);
    pool_release(&scratch);
}
