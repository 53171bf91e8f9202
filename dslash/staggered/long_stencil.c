#include "dslash/staggered/long_stencil.h"

#include <string.h>

/* The tables while they are built on the host. */
struct draft {
    struct long_stencil *tables;
    const struct layout *layout;
    const struct stencil *model; /* the layout's, in this precision */
    int depth;
    int *site[2];  /* a copy of the model's */
    int *item_at;  /* by site of the first sub-lattice */
    int *ghost_of; /* [layer][item], for one face at a time */
};

static void coordinates_of(const struct draft *draft, int parity, int item, int x[4])
{
    box_coordinates(draft->layout->geometry.local, draft->site[parity][item * draft->model->lanes], x);
}

/* It is judged by the sub-lattices of single precision, so that all precisions have one order. */
static bool is_interior(const struct draft *draft, int parity, int item)
{
    const int *extent = layout_stencil(draft->layout, SINGLE)->extent;
    int x[4];
    coordinates_of(draft, parity, item, x);
    for (int mu = 0; mu < 4; mu++) {
        const int within = x[mu] % extent[mu];
        const bool is_near_edge = within < draft->depth || within >= extent[mu] - draft->depth;
        if (draft->layout->geometry.split[mu] && is_near_edge)
            return false;
    }
    return true;
}

static void order_visits(const struct draft *draft, int parity)
{
    struct long_stencil *tables = draft->tables;
    int visits = 0;
    for (int item = 0; item < draft->model->items; item++)
        if (is_interior(draft, parity, item))
            tables->item[parity][visits++] = item;
    tables->stencil.interior[parity] = visits;
    for (int item = 0; item < draft->model->items; item++)
        if (!is_interior(draft, parity, item))
            tables->item[parity][visits++] = item;
}

/* How far a coordinate lies beyond the edge of its sub-lattice: 0 for the first site outside, and negative
 * inside. */
static int layer_of(int coordinate, int extent, int direction)
{
    return is_backward(direction) ? -1 - coordinate : coordinate - extent;
}

static int wrapped(int coordinate, int extent)
{
    return (coordinate + LONG_STEP * extent) % extent;
}

/* The entry of an item in that layer, as if the box were periodic. */
static int local_entry(const struct draft *draft, int item, int layer, int mu)
{
    const int extent = draft->model->extent[mu];
    enum place place = layer < extent ? BEYOND_ONE_EDGE : BEYOND_TWO_EDGES;
    if (layer < 0 || extent == draft->layout->geometry.local[mu])
        place = IN_SAME_LANE;
    return item << NEIGHBOUR_SHIFT | (int)place;
}

/* Lists the face that a hop onto `parity` needs. */
static void list_face(const struct draft *draft, int parity, int direction)
{
    struct stencil *stencil = &draft->tables->stencil;
    const int mu = axis_of(direction), extent = stencil->extent[mu];
    int ghosts = 0;
    for (int layer = 0; layer < draft->depth; layer++) {
        const int slice = wrapped(is_backward(direction) ? -1 - layer : layer, extent);
        for (int item = 0; item < stencil->items; item++) {
            int x[4];
            coordinates_of(draft, !parity, item, x);
            if (x[mu] != slice)
                continue;
            stencil->face_source[parity][stencil->face_first[direction] + ghosts] =
                local_entry(draft, item, layer, mu);
            draft->ghost_of[layer * stencil->items + item] = ghosts++;
        }
    }
}

static void list_neighbours(const struct draft *draft, int parity, int leg)
{
    const struct stencil *stencil = &draft->tables->stencil;
    const int direction = leg % DIRECTIONS, mu = axis_of(direction);
    int *entries = stencil->neighbour[parity] + (size_t)leg * stencil->items;
    for (int visit = 0; visit < stencil->items; visit++) {
        int x[4];
        coordinates_of(draft, parity, draft->tables->item[parity][visit], x);
        x[mu] += sign_of(direction) * length_of_leg(leg);
        const int layer = layer_of(x[mu], stencil->extent[mu], direction);
        x[mu] = wrapped(x[mu], stencil->extent[mu]);
        const int item = draft->item_at[box_index(stencil->extent, x)];
        if (layer >= 0 && draft->layout->geometry.split[mu])
            entries[visit] = draft->ghost_of[layer * stencil->items + item] << NEIGHBOUR_SHIFT | IN_HALO;
        else
            entries[visit] = local_entry(draft, item, layer, mu);
    }
}

static void fill_tables(const struct draft *draft)
{
    for (int parity = 0; parity < 2; parity++) {
        order_visits(draft, parity);
        for (int item = 0; item < draft->model->items; item++) {
            int x[4];
            coordinates_of(draft, parity, item, x);
            draft->item_at[box_index(draft->model->extent, x)] = item;
        }
    }
    for (int parity = 0; parity < 2; parity++) {
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            if (draft->layout->geometry.split[axis_of(direction)])
                list_face(draft, parity, direction);
            for (int leg = direction; leg < draft->tables->legs; leg += DIRECTIONS)
                list_neighbours(draft, parity, leg);
        }
    }
}

static bool is_remote(const struct stencil *model, int direction, int lane)
{
    for (int n = 0; n < model->remote_lanes[axis_of(direction)]; n++)
        if (model->remote_lane[direction][n] == lane)
            return true;
    return false;
}

/* Two edges are one after the other. A lane is remote if either step leaves the box. */
static void order_far_lanes(struct long_stencil *tables, int words_per_lane, int direction)
{
    struct stencil *stencil = &tables->stencil;
    const int32_t *order = stencil->orders.words[direction];
    for (int word = 0; word < MAX_LANES; word++)
        tables->far_orders.words[direction][word] = order[order[word]];
    for (int lane = 0, remote = 0; lane < stencil->lanes; lane++) {
        const int next = order[lane * words_per_lane] / words_per_lane;
        if (is_remote(stencil, direction, lane) || is_remote(stencil, direction, next))
            stencil->far_lane[direction][remote++] = lane;
    }
}

static void size_faces(struct stencil *stencil, const struct geometry *geometry, int depth)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const int mu = axis_of(direction), extent = stencil->extent[mu];
        const int slice = geometry->split[mu] ? stencil->items / extent : 0;
        stencil->face_first[direction + 1] = stencil->face_first[direction] + depth * slice;
        stencil->far_ghosts[mu] = depth > extent ? (depth - extent) * slice : 0;
    }
}

static void build_tables(struct draft *draft, struct pool *pool)
{
    struct long_stencil *tables = draft->tables;
    struct stencil *stencil = &tables->stencil;
    const size_t items = stencil->items, ghosts = stencil->face_first[DIRECTIONS];
    const struct index_table list[] = {
        {.address = &tables->item[EVEN], .entries = items},
        {.address = &tables->item[ODD], .entries = items},
        {.address = &stencil->neighbour[EVEN], .entries = items * tables->legs},
        {.address = &stencil->neighbour[ODD], .entries = items * tables->legs},
        {.address = &stencil->face_source[EVEN], .entries = ghosts},
        {.address = &stencil->face_source[ODD], .entries = ghosts},
    };
    struct pool scratch = {.device = pool->device};
    index_tables_draft(list, COUNT_OF(list), pool, &scratch);
    for (int parity = 0; parity < 2; parity++) {
        const size_t bytes = items * stencil->lanes * sizeof(int);
        draft->site[parity] = pool_take(&scratch, HOST_MEMORY, bytes);
        device_transfer(pool->device, TO_HOST, draft->site[parity], draft->model->site[parity], bytes);
    }
    draft->item_at = pool_take(&scratch, HOST_MEMORY, 2 * items * sizeof(int));
    draft->ghost_of = pool_take(&scratch, HOST_MEMORY, draft->depth * items * sizeof(int));
    if (!device_skips_work(pool->device))
        fill_tables(draft);
    index_tables_mirror(list, COUNT_OF(list), pool);
    pool_release(&scratch);
}

const struct long_stencil *long_stencil_of(struct pool *pool, const struct layout *layout,
                                           enum precision precision, int depth)
{
    struct long_stencil *tables = pool_take_object(pool, sizeof *tables, NULL);
    if (!tables)
        return NULL;
    const struct stencil *model = layout_stencil(layout, precision);
    struct stencil *stencil = &tables->stencil;
    *stencil = (struct stencil){.lanes = model->lanes,
                                .items = model->items,
                                .extent = {XYZT(model->extent)},
                                .orders = model->orders,
                                .remote_lanes = {XYZT(model->remote_lanes)}};
    memcpy(stencil->remote_lane, model->remote_lane, sizeof model->remote_lane);
    tables->legs = depth > 1 ? MAX_LEGS : DIRECTIONS;
    size_faces(stencil, &layout->geometry, depth);
    const bool has_wide_lanes = model != layout_stencil(layout, SINGLE);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        order_far_lanes(tables, has_wide_lanes ? 2 : 1, direction);
    build_tables(&(struct draft){.tables = tables, .layout = layout, .model = model, .depth = depth}, pool);
    return pool->device->status->code ? NULL : tables;
}
