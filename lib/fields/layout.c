#include "lib/fields/layout.h"

#include <string.h>

/* A cut of the box into sub-lattices. Lane numbers count through them with x fastest. */
struct cut {
    int parts[4], extent[4];
};

static bool can_halve(const struct cut *cut, int mu)
{
    return cut->extent[mu] % 4 == 0;
}

/* Lanes go to unsplit directions first, where they cost no merging, and there to the direction that is
 * nearest to an extent of 2, which takes it out of the stencil's cache footprint: both neighbours are then
 * one item. Among split directions the longest is cut, to keep an interior. */
static int direction_to_halve(const struct cut *cut, const struct geometry *geometry, int lanes_left)
{
    int best = -1, best_merit = 0;
    for (int mu = 0; mu < 4; mu++) {
        const int extent = cut->extent[mu], most_parts = (extent & -extent) / 2;
        const int parts = most_parts < lanes_left ? most_parts : lanes_left;
        const int merit = geometry->split[mu] ? extent : MAX_EXTENT * (1 + parts + (extent == 2 * parts));
        if (can_halve(cut, mu) && merit >= best_merit) {
            best = mu;
            best_merit = merit;
        }
    }
    return best;
}

/* Returns the direction halved last, or -1 if there was none or the lanes cannot be filled. */
static int cut_box(struct cut *cut, const struct geometry *geometry, int lanes)
{
    int mu = -1;
    *cut = (struct cut){{1, 1, 1, 1}, {XYZT(geometry->local)}};
    for (; lanes > 1; lanes /= 2) {
        mu = direction_to_halve(cut, geometry, lanes);
        if (mu < 0)
            return -1;
        cut->parts[mu] *= 2;
        cut->extent[mu] /= 2;
    }
    return mu;
}

bool layout_fills_lanes(const struct geometry *geometry, int lanes)
{
    struct cut cut;
    return lanes == 1 || cut_box(&cut, geometry, lanes) >= 0;
}

int layout_max_items(const struct geometry *geometry, enum target target)
{
    return geometry->volume / (target_lanes(target) > 1 ? target_lanes(target) : 2);
}

static int largest_divisor(int number, int limit)
{
    while (number % limit)
        limit--;
    return limit;
}

/* A tile runs the whole length of the last long direction, so the stencil streams through it with three of
 * its slices in the cache. A GPU keeps rows whole, for coalesced loads. */
static void choose_tile(int tile[4], int axes[4], const struct cut *cut, const struct device *device)
{
    int streamed = 3;
    while (streamed > 0 && cut->extent[streamed] == 2)
        streamed--;
    for (int mu = 0, place = 0; mu < 4; mu++) {
        const int gpu_limit = mu < 2 ? MAX_EXTENT : 8;
        const int limit = device_is_gpu(device) ? gpu_limit : 4;
        tile[mu] = mu == streamed ? cut->extent[mu] : largest_divisor(cut->extent[mu], limit);
        axes[mu == streamed ? 3 : place++] = mu;
    }
}

static bool touches_halo(const struct cut *cut, const struct geometry *geometry, const int x[4])
{
    for (int mu = 0; mu < 4; mu++)
        if (geometry->split[mu] && (x[mu] == 0 || x[mu] == cut->extent[mu] - 1))
            return true;
    return false;
}

/* Lists, by parity, the sites of the first sub-lattice in the order of their items. */
static void order_items(int *const corner[2], int interior[2], const struct cut *cut,
                        const struct layout *layout)
{
    int tile[4], axes[4], shape[4], tiles[4], count[2] = {0, 0};
    choose_tile(tile, axes, cut, layout->pool.device);
    for (int i = 0; i < 4; i++) {
        shape[i] = tile[axes[i]];
        tiles[i] = cut->extent[axes[i]] / shape[i];
    }
    const int tile_volume = (int)box_volume(shape), volume = (int)box_volume(cut->extent);
    for (int boundary = 0; boundary < 2; boundary++) {
        memcpy(interior, count, sizeof count);
        for (int n = 0; n < volume; n++) {
            int outer[4], inner[4], x[4];
            box_coordinates(tiles, n / tile_volume, outer);
            box_coordinates(shape, n % tile_volume, inner);
            for (int i = 0; i < 4; i++)
                x[axes[i]] = outer[i] * shape[i] + inner[i];
            if (touches_halo(cut, &layout->geometry, x) == boundary)
                corner[parity_of(x)][count[parity_of(x)]++] = (int)box_index(layout->geometry.local, x);
        }
    }
}

/* A stencil while it is built on the host. */
struct draft {
    struct stencil *stencil;
    const struct geometry *geometry;
    int offset[MAX_LANES]; /* the first site of each lane's sub-lattice */
    int *item_at;          /* by site of the first sub-lattice */
};

static void order_lanes(const struct draft *draft, int direction)
{
    struct stencil *stencil = draft->stencil;
    const int *local = draft->geometry->local;
    const int mu = direction / 2;
    int remote = 0;
    for (int lane = 0; lane < stencil->lanes; lane++) {
        int x[4], source = 0;
        box_coordinates(local, draft->offset[lane], x);
        x[mu] += direction & 1 ? -draft->stencil->extent[mu] : draft->stencil->extent[mu];
        if (x[mu] < 0 || x[mu] == local[mu])
            stencil->remote_lane[direction][remote++] = lane;
        x[mu] = (x[mu] + local[mu]) % local[mu];
        while (draft->offset[source] != box_index(local, x))
            source++;
        stencil->orders.words[direction][lane] = source;
    }
    stencil->remote_lanes[mu] = remote;
}

/* A double is two 32-bit words. */
static void widen_lane_orders(struct stencil *stencil)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int32_t *order = stencil->orders.words[direction];
        for (int word = 2 * stencil->lanes - 1; word >= 0; word--)
            order[word] = 2 * order[word / 2] + word % 2;
    }
}

static void link_neighbours(const struct draft *draft, int parity, int direction)
{
    const struct stencil *stencil = draft->stencil;
    const struct geometry *geometry = draft->geometry;
    const int mu = direction / 2, extent = draft->stencil->extent[mu];
    int *table = stencil->neighbour[parity] + (size_t)direction * stencil->items;
    for (int item = 0, ghosts = 0; item < stencil->items; item++) {
        int x[4];
        box_coordinates(geometry->local, stencil->site[parity][item * stencil->lanes], x);
        x[mu] += direction & 1 ? -1 : 1;
        const bool crosses = x[mu] < 0 || x[mu] == extent;
        x[mu] = (x[mu] + extent) % extent;
        table[item] = draft->item_at[box_index(draft->stencil->extent, x)] << NEIGHBOUR_SHIFT;
        if (crosses && extent < geometry->local[mu])
            table[item] |= NEIGHBOUR_PERMUTED;
        if (crosses && geometry->split[mu]) {
            stencil->face_source[parity][stencil->face_first[direction] + ghosts] = table[item];
            table[item] = ghosts++ << NEIGHBOUR_SHIFT | NEIGHBOUR_GHOST;
        }
    }
}

void list_fresh_neighbours(const struct stencil *stencil, int parity, int *last_reader)
{
    enum { CACHED_ITEMS = 20 }; /* whose neighbours, in twelve columns, fill about 1 MiB */
    for (int item = 0; item < stencil->items; item++)
        last_reader[item] = -CACHED_ITEMS - 1;
    for (int item = 0, warm = 0; item < stencil->items; item++) {
        int *fresh = stencil->fresh[parity] + item * FRESH_NEIGHBOURS, count = 0;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const int entry = stencil->neighbour[parity][direction * stencil->items + item];
            const int neighbour = entry >> NEIGHBOUR_SHIFT;
            if (entry & NEIGHBOUR_GHOST)
                continue;
            if (item - last_reader[neighbour] <= CACHED_ITEMS)
                warm = neighbour;
            else if (count < FRESH_NEIGHBOURS)
                fresh[count++] = neighbour;
            last_reader[neighbour] = item;
        }
        while (count < FRESH_NEIGHBOURS)
            fresh[count++] = warm;
    }
}

/* Item `slices` n + s starts at corner[n] + s * slice_offset. */
static void fill_tables(const struct draft *draft, int *const corner[2], int slices, int slice_offset)
{
    const struct stencil *stencil = draft->stencil;
    for (int parity = 0; parity < 2; parity++) {
        for (int item = 0; item < stencil->items; item++) {
            const int site = corner[parity][item / slices] + item % slices * slice_offset;
            int x[4];
            box_coordinates(draft->geometry->local, site, x);
            draft->item_at[box_index(draft->stencil->extent, x)] = item;
            for (int lane = 0; lane < stencil->lanes; lane++)
                stencil->site[parity][item * stencil->lanes + lane] = site + draft->offset[lane];
        }
    }
    for (int n = 0; n < 2 * DIRECTIONS; n++)
        link_neighbours(draft, n / DIRECTIONS, n % DIRECTIONS);
    for (int parity = 0; parity < 2 && stencil->lanes > 1; parity++)
        list_fresh_neighbours(stencil, parity, draft->item_at);
}

static void build_stencil(struct layout *layout, struct draft *draft, int *const corner[2], int slices,
                          int slice_offset)
{
    struct stencil *stencil = draft->stencil;
    struct pool scratch = {.device = layout->pool.device};
    struct pool *host = pool_for_draft(&layout->pool, &scratch);
    stencil->items = layout->geometry.volume / 2 / stencil->lanes;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const int face = layout->geometry.split[direction / 2]
                             ? stencil->items / draft->stencil->extent[direction / 2]
                             : 0;
        stencil->face_first[direction + 1] = stencil->face_first[direction] + face;
        order_lanes(draft, direction);
    }
    int **tables[] = {stencil->site, stencil->neighbour, stencil->face_source, stencil->fresh};
    const size_t entries[] = {(size_t)stencil->items * stencil->lanes, (size_t)stencil->items * DIRECTIONS,
                              stencil->face_first[DIRECTIONS],
                              stencil->lanes > 1 ? (size_t)stencil->items * FRESH_NEIGHBOURS : 0};
    for (int n = 0; n < 2 * COUNT_OF(tables); n++)
        tables[n / 2][n % 2] = pool_take(host, HOST_MEMORY, entries[n / 2] * sizeof(int));
    draft->item_at = pool_take(&scratch, HOST_MEMORY, 2 * (size_t)stencil->items * sizeof(int));
    if (!device_skips_work(scratch.device))
        fill_tables(draft, corner, slices, slice_offset);
    for (int n = 0; n < 2 * COUNT_OF(tables); n++)
        tables[n / 2][n % 2] = pool_mirror(&layout->pool, tables[n / 2][n % 2], entries[n / 2] * sizeof(int));
    pool_release(&scratch);
}

int layout_create(struct layout *layout, struct device *device, const struct geometry *geometry)
{
    return layout_create_with_lanes(layout, device, geometry, target_lanes(device->target));
}

/* Doubles use the cut before the last halving. The two halves of each of its sub-lattices, the slices, are
 * consecutive items, and the lower and upper lanes of one single-precision item. */
int layout_create_with_lanes(struct layout *layout, struct device *device, const struct geometry *geometry,
                             int lanes)
{
    *layout = (struct layout){.pool.device = device, .geometry = *geometry};
    const int slices = lanes > 1 ? 2 : 1;
    struct cut cut;
    const int sliced = cut_box(&cut, geometry, lanes);
    struct cut coarse = cut;
    int slice_step[4] = {0};
    if (sliced >= 0) {
        slice_step[sliced] = cut.extent[sliced];
        coarse.parts[sliced] /= 2;
        coarse.extent[sliced] *= 2;
    }
    const int slice_offset = (int)box_index(geometry->local, slice_step);

    struct draft draft = {.geometry = &layout->geometry};
    for (int lane = 0; lane < lanes; lane++) {
        int x[4];
        box_coordinates(coarse.parts, lane % (lanes / slices), x);
        for (int mu = 0; mu < 4; mu++)
            x[mu] *= coarse.extent[mu];
        draft.offset[lane] = (int)box_index(geometry->local, x) + lane / (lanes / slices) * slice_offset;
    }

    struct pool scratch = {.device = device};
    int *corner[2], interior[2] = {0, 0};
    for (int parity = 0; parity < 2; parity++)
        corner[parity] = pool_take(&scratch, HOST_MEMORY, geometry->volume / 2 / lanes * sizeof(int));
    if (!device_skips_work(device))
        order_items(corner, interior, &cut, layout);
    for (int n = 1; n <= slices; n++) {
        draft.stencil = &layout->stencils[n - 1];
        const int *extent = n == 1 ? cut.extent : coarse.extent;
        *draft.stencil = (struct stencil){.lanes = lanes / n,
                                          .extent = {XYZT(extent)},
                                          .interior = {n * interior[EVEN], n * interior[ODD]}};
        build_stencil(layout, &draft, corner, n, slice_offset);
    }
    if (slices == 2)
        widen_lane_orders(&layout->stencils[1]);
    pool_release(&scratch);
    return device->status->code;
}

void layout_destroy(struct layout *layout)
{
    pool_release(&layout->pool);
}

int *layout_sites_on_host(struct pool *pool, const struct layout *layout, int parity)
{
    const size_t bytes = layout->geometry.volume / 2 * sizeof(int);
    int *site = pool_take(pool, HOST_MEMORY, bytes);
    device_transfer(pool->device, TO_HOST, site, layout->stencils->site[parity], bytes);
    return site;
}

const struct stencil *layout_stencil(const struct layout *layout, enum precision precision)
{
    return &layout->stencils[precision == DOUBLE && layout->stencils[0].lanes > 1];
}
