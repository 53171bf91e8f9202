#include "lib/fields/block_layout.h"

/* A CPU keeps a block's items together for its caches, and a GPU those of one site for coalesced loads. */
int block_item(const struct layout *layout, int vector, int site)
{
    const int sites = (int)box_volume(layout->stencils->extent) / 2;
    if (device_is_gpu(layout->pool.device))
        return site / 2 * (layout->stencils->items / sites) + vector;
    return vector * sites + site / 2;
}

static void link_site(const struct layout *layout, int vector, int site)
{
    const struct stencil *stencil = layout->stencils;
    const int item = block_item(layout, vector, site);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int x[4], mu = direction / 2;
        box_coordinates(stencil->extent, site, x);
        const int parity = parity_of(x);
        x[mu] += direction & 1 ? -1 : 1;
        const bool leaves = x[mu] < 0 || x[mu] == stencil->extent[mu];
        const int neighbour = leaves ? item : block_item(layout, vector, (int)box_index(stencil->extent, x));
        stencil->neighbour[parity][(size_t)direction * stencil->items + item] = neighbour << NEIGHBOUR_SHIFT;
        layout->cuts[parity][item] |= leaves << direction;
    }
}

void layout_create_blocks(struct layout *layout, struct device *device, const int extent[4], int vectors)
{
    const int lanes = target_lanes(device->target), sites = (int)box_volume(extent),
              items = vectors * sites / 2;
    *layout = (struct layout){{.device = device},
                              {.volume = 2 * items * lanes},
                              .stencils[0] = {lanes, items, .extent = {XYZT(extent)}}};
    struct stencil *stencil = layout->stencils;
    struct pool scratch = {.device = device}, *host = pool_for_draft(&layout->pool, &scratch);
    int **tables[] = {stencil->neighbour, layout->cuts, stencil->fresh};
    const size_t per_item[] = {DIRECTIONS, 1, lanes > 1 ? FRESH_NEIGHBOURS : 0};
    for (int n = 0; n < 2 * COUNT_OF(tables); n++)
        tables[n / 2][n % 2] = pool_take(host, HOST_MEMORY, per_item[n / 2] * items * sizeof(int));
    int *last_reader = pool_take(&scratch, HOST_MEMORY, items * sizeof(int));
    for (int n = 0; n < vectors * sites && !device_skips_work(device); n++)
        link_site(layout, n / sites, n % sites);
    for (int parity = 0; parity < 2 && lanes > 1 && !device_skips_work(device); parity++)
        list_fresh_neighbours(stencil, parity, last_reader);
    for (int n = 0; n < 2 * COUNT_OF(tables); n++)
        tables[n / 2][n % 2] =
            pool_mirror(&layout->pool, tables[n / 2][n % 2], per_item[n / 2] * items * sizeof(int));
    pool_release(&scratch);
}
