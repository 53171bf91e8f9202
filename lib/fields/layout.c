#include "lib/fields/layout.h"

#include <string.h>

/* A cut of the box into sub-lattices. Lane numbers count through them with x fastest. */
struct cut {
    int parts[4], extent[4];
};

/* The halves must have an even extent too. */
static bool can_halve(const struct cut *cut, int mu)
{
    return cut->extent[mu] % 4 == 0;
}

/* Lanes go to unsplit directions first, where they cost no merging. There they go to the direction that takes
 * the most of them, and best to one that they bring to an extent of 2, which takes it out of the stencil's
 * cache footprint: both neighbours are then one item. Among split directions the longest is cut, to keep an
 * interior. */
static int merit_of_halving(int extent, bool is_split, int lanes_left)
{
    if (is_split)
        return extent;
    int parts = 1;
    while (parts < lanes_left && extent / parts % 4 == 0)
        parts *= 2;
    const bool ends_at_two = extent == 2 * parts;
    return MAX_EXTENT * (1 + parts + (ends_at_two ? 1 : 0)); /* above that of any split direction */
}

/* -1 if none can be halved. */
static int direction_to_halve(const struct cut *cut, const struct geometry *geometry, int lanes_left)
{
    int best = -1, best_merit = 0;
    for (int mu = 0; mu < 4; mu++) {
        const int merit = merit_of_halving(cut->extent[mu], geometry->split[mu], lanes_left);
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
    *cut = (struct cut){.parts = {1, 1, 1, 1}, .extent = {XYZT(geometry->local)}};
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
    const int double_lanes = target_lanes(target) > 1 ? target_lanes(target) / 2 : 1;
    return geometry->volume / 2 / double_lanes;
}

static int largest_divisor(int number, int limit)
{
    while (number % limit)
        limit--;
    return limit;
}

/* A tile runs the whole length of the last long direction, so the stencil streams through it with three of
 * its slices in the cache. A GPU keeps rows whole, for coalesced loads. `axes` lists the directions from the
 * fastest to the slowest, which is the streamed one. */
static void choose_tile(int tile[4], int axes[4], const struct cut *cut, const struct device *device)
{
    int streamed = 3;
    while (streamed > 0 && cut->extent[streamed] == 2)
        streamed--;
    tile[streamed] = cut->extent[streamed];
    axes[3] = streamed;
    for (int mu = 0, place = 0; mu < 4; mu++) {
        if (mu == streamed)
            continue;
        const int gpu_limit = mu < 2 ? MAX_EXTENT : 8;
        const int limit = device_is_gpu(device) ? gpu_limit : 4;
        tile[mu] = largest_divisor(cut->extent[mu], limit);
        axes[place++] = mu;
    }
}

static bool touches_halo(const struct cut *cut, const struct geometry *geometry, const int x[4])
{
    for (int mu = 0; mu < 4; mu++)
        if (geometry->split[mu] && (x[mu] == 0 || x[mu] == cut->extent[mu] - 1))
            return true;
    return false;
}

/* By parity, the sites of the first sub-lattice in the order of their items. */
struct item_order {
    int *site[2];
    int count[2];
    int interior[2]; /* so many at the start need no halo */
};

/* Appends, tile by tile, either the sites that touch a halo or the others. */
static void append_sites(struct item_order *order, const struct cut *cut, const struct layout *layout,
                         bool at_halo)
{
    int tile[4], axes[4], shape[4], tiles[4];
    choose_tile(tile, axes, cut, layout->pool.device);
    for (int i = 0; i < 4; i++) {
        shape[i] = tile[axes[i]];
        tiles[i] = cut->extent[axes[i]] / shape[i];
    }
    const int tile_count = (int)box_volume(tiles), tile_volume = (int)box_volume(shape);
    for (int which_tile = 0; which_tile < tile_count; which_tile++) {
        int outer[4];
        box_coordinates(tiles, which_tile, outer);
        for (int within_tile = 0; within_tile < tile_volume; within_tile++) {
            int inner[4], x[4];
            box_coordinates(shape, within_tile, inner);
            for (int i = 0; i < 4; i++)
                x[axes[i]] = outer[i] * shape[i] + inner[i];
            const int parity = parity_of(x);
            if (touches_halo(cut, &layout->geometry, x) == at_halo)
                order->site[parity][order->count[parity]++] = (int)box_index(layout->geometry.local, x);
        }
    }
}

static struct item_order order_items(struct pool *scratch, const struct cut *cut, const struct layout *layout)
{
    struct item_order order = {0};
    for (int parity = 0; parity < 2; parity++)
        order.site[parity] = pool_take(scratch, HOST_MEMORY, box_volume(cut->extent) / 2 * sizeof(int));
    if (device_skips_work(scratch->device))
        return order;
    append_sites(&order, cut, layout, false);
    memcpy(order.interior, order.count, sizeof order.count);
    append_sites(&order, cut, layout, true);
    return order;
}

/* A stencil while it is built on the host. */
struct draft {
    struct stencil *stencil;
    const struct geometry *geometry;
    struct item_order order; /* in single precision */
    int offset[MAX_LANES];   /* the first site of each lane's sub-lattice */
    int slice_offset;        /* from a site of a lower slice to that of the upper: see place_lanes */
    int *item_at;            /* by site of the first sub-lattice */
};

/* For each lane, finds the one whose sub-lattice lies next to its own in that direction. */
static void order_lanes(const struct draft *draft, int direction)
{
    struct stencil *stencil = draft->stencil;
    const int *local = draft->geometry->local;
    const int mu = axis_of(direction);
    int remote = 0;
    for (int lane = 0; lane < stencil->lanes; lane++) {
        int x[4], source = 0;
        box_coordinates(local, draft->offset[lane], x);
        x[mu] += sign_of(direction) * stencil->extent[mu];
        if (x[mu] < 0 || x[mu] == local[mu])
            stencil->remote_lane[direction][remote++] = lane;
        x[mu] = (x[mu] + local[mu]) % local[mu];
        while (draft->offset[source] != box_index(local, x))
            source++;
        stencil->orders.words[direction][lane] = source;
    }
    stencil->remote_lanes[mu] = remote;
}

/* A double is two 32-bit words. The last lane goes first, so that none is overwritten before it is read. */
static void widen_lane_orders(struct stencil *stencil)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        int32_t *order = stencil->orders.words[direction];
        for (int lane = stencil->lanes - 1; lane >= 0; lane--) {
            const int source = order[lane];
            order[2 * lane] = 2 * source;
            order[2 * lane + 1] = 2 * source + 1;
        }
    }
}

static void link_neighbours(const struct draft *draft, int parity, int direction)
{
    const struct stencil *stencil = draft->stencil;
    const struct geometry *geometry = draft->geometry;
    const int mu = axis_of(direction), extent = stencil->extent[mu];
    int *table = stencil->neighbour[parity] + (size_t)direction * stencil->items;
    for (int item = 0, ghosts = 0; item < stencil->items; item++) {
        int x[4];
        box_coordinates(geometry->local, stencil->site[parity][item * stencil->lanes], x);
        x[mu] += sign_of(direction);
        const bool crosses = x[mu] < 0 || x[mu] == extent;
        x[mu] = (x[mu] + extent) % extent;
        table[item] = draft->item_at[box_index(stencil->extent, x)] << NEIGHBOUR_SHIFT;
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

void index_tables_draft(const struct index_table *tables, int count, struct pool *pool, struct pool *scratch)
{
    struct pool *host = pool_for_draft(pool, scratch);
    for (int n = 0; n < count; n++)
        *tables[n].address = pool_take(host, HOST_MEMORY, tables[n].entries * sizeof(int));
}

void index_tables_mirror(const struct index_table *tables, int count, struct pool *pool)
{
    for (int n = 0; n < count; n++)
        *tables[n].address = pool_mirror(pool, *tables[n].address, tables[n].entries * sizeof(int));
}

/* Each item of the order becomes `slices` consecutive ones. */
static void list_sites(const struct draft *draft, int parity, int slices)
{
    const struct stencil *stencil = draft->stencil;
    for (int n = 0; n < draft->order.count[parity]; n++) {
        for (int slice = 0; slice < slices; slice++) {
            const int item = slices * n + slice;
            const int site = draft->order.site[parity][n] + slice * draft->slice_offset;
            int x[4];
            box_coordinates(draft->geometry->local, site, x);
            draft->item_at[box_index(stencil->extent, x)] = item;
            for (int lane = 0; lane < stencil->lanes; lane++)
                stencil->site[parity][item * stencil->lanes + lane] = site + draft->offset[lane];
        }
    }
}

static void fill_tables(const struct draft *draft, int slices)
{
    for (int parity = 0; parity < 2; parity++)
        list_sites(draft, parity, slices);
    for (int parity = 0; parity < 2; parity++)
        for (int direction = 0; direction < DIRECTIONS; direction++)
            link_neighbours(draft, parity, direction);
    for (int parity = 0; parity < 2 && draft->stencil->lanes > 1; parity++)
        list_fresh_neighbours(draft->stencil, parity, draft->item_at); /* which is free by now */
}

static void build_tables(struct pool *pool, struct draft *draft, int slices)
{
    struct stencil *stencil = draft->stencil;
    const size_t items = stencil->items, ghosts = stencil->face_first[DIRECTIONS];
    const size_t fresh = stencil->lanes > 1 ? items * FRESH_NEIGHBOURS : 0;
    const struct index_table tables[] = {
        {.address = &stencil->site[EVEN], .entries = items * stencil->lanes},
        {.address = &stencil->site[ODD], .entries = items * stencil->lanes},
        {.address = &stencil->neighbour[EVEN], .entries = items * DIRECTIONS},
        {.address = &stencil->neighbour[ODD], .entries = items * DIRECTIONS},
        {.address = &stencil->face_source[EVEN], .entries = ghosts},
        {.address = &stencil->face_source[ODD], .entries = ghosts},
        {.address = &stencil->fresh[EVEN], .entries = fresh},
        {.address = &stencil->fresh[ODD], .entries = fresh},
    };
    struct pool scratch = {.device = pool->device};
    index_tables_draft(tables, COUNT_OF(tables), pool, &scratch);
    draft->item_at = pool_take(&scratch, HOST_MEMORY, 2 * items * sizeof(int));
    if (!device_skips_work(pool->device))
        fill_tables(draft, slices);
    index_tables_mirror(tables, COUNT_OF(tables), pool);
    pool_release(&scratch);
}

/* For the cut's sub-lattices, each of which consists of `slices` of those in single precision. */
static void build_stencil(struct stencil *stencil, struct layout *layout, struct draft *draft,
                          const struct cut *cut, int slices)
{
    const int *interior = draft->order.interior;
    *stencil = (struct stencil){.lanes = (int)box_volume(cut->parts),
                                .items = (int)box_volume(cut->extent) / 2,
                                .extent = {XYZT(cut->extent)},
                                .interior = {slices * interior[EVEN], slices * interior[ODD]}};
    draft->stencil = stencil;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const int mu = axis_of(direction);
        const int face = layout->geometry.split[mu] ? stencil->items / stencil->extent[mu] : 0;
        stencil->face_first[direction + 1] = stencil->face_first[direction] + face;
        order_lanes(draft, direction);
    }
    build_tables(&layout->pool, draft, slices);
}

/* Doubles have half as many lanes, and use the cut before the last halving, which was along `sliced`. The two
 * halves of each of its sub-lattices, the slices, are consecutive items in double precision. In single
 * precision they are the lower and the upper lanes of one item. */
static void place_lanes(struct draft *draft, const struct cut *for_doubles, int sliced)
{
    const int *local = draft->geometry->local;
    const int double_lanes = (int)box_volume(for_doubles->parts);
    draft->slice_offset = for_doubles->extent[sliced] / 2 * box_stride(local, sliced);
    for (int lane = 0; lane < double_lanes; lane++) {
        int x[4];
        box_coordinates(for_doubles->parts, lane, x);
        for (int mu = 0; mu < 4; mu++)
            x[mu] *= for_doubles->extent[mu];
        draft->offset[lane] = (int)box_index(local, x);
        draft->offset[double_lanes + lane] = draft->offset[lane] + draft->slice_offset;
    }
}

int layout_create(struct layout *layout, struct device *device, const struct geometry *geometry)
{
    return layout_create_with_lanes(layout, device, geometry, target_lanes(device->target));
}

int layout_create_with_lanes(struct layout *layout, struct device *device, const struct geometry *geometry,
                             int lanes)
{
    *layout = (struct layout){.pool.device = device, .geometry = *geometry};
    struct cut cut;
    const int sliced = cut_box(&cut, geometry, lanes);
    struct pool scratch = {.device = device};
    struct draft draft = {.geometry = &layout->geometry, .order = order_items(&scratch, &cut, layout)};
    if (sliced < 0) { /* one lane, whose stencil serves all precisions */
        build_stencil(&layout->stencils[0], layout, &draft, &cut, 1);
    } else {
        struct cut for_doubles = cut;
        for_doubles.parts[sliced] /= 2;
        for_doubles.extent[sliced] *= 2;
        place_lanes(&draft, &for_doubles, sliced);
        build_stencil(&layout->stencils[0], layout, &draft, &cut, 1);
        build_stencil(&layout->stencils[1], layout, &draft, &for_doubles, 2);
        widen_lane_orders(&layout->stencils[1]);
    }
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
    const bool has_fewer_lanes = precision == DOUBLE && layout->stencils[0].lanes > 1;
    return &layout->stencils[has_fewer_lanes ? 1 : 0];
}
