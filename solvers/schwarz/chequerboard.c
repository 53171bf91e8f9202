#include "solvers/schwarz/chequerboard.h"
#include "lib/fields/block_layout.h"

#include <stdlib.h>

/* The sites of a group for each thread: about 6 MiB with twelve columns in 16 bits. */
enum { GROUP_SITES = 4096 };

struct block {
    int colour, origin[4];
    int place; /* of its first site in a whole field */
};

/* The tables on the host. */
struct draft {
    const struct geometry *geometry;
    const int *extent;    /* of a block */
    int counts[4];        /* of blocks */
    int first_block[3];   /* of each colour; the last is the number of blocks */
    int *place_of;        /* by local site */
    struct block *blocks; /* by colour */
};

static int divided_up(int number, int divisor)
{
    return (number + divisor - 1) / divisor;
}

/* `position` counts blocks within the box. */
static int colour_of(const struct draft *draft, const int position[4])
{
    int sum = 0;
    for (int mu = 0; mu < 4; mu++)
        sum += position[mu] + draft->geometry->origin[mu] / draft->extent[mu];
    return sum % 2;
}

/* Blocks that share the items of the whole field sort together, so a group makes full use of what it reads.
 */
static int by_colour_and_place(const void *first, const void *second)
{
    const struct block *a = first, *b = second;
    return a->colour != b->colour ? a->colour - b->colour : a->place - b->place;
}

static void list_blocks(struct draft *draft, struct pool *scratch, const struct layout *whole)
{
    const int count = draft->first_block[2];
    const int *sites[2] = {layout_sites_on_host(scratch, whole, EVEN),
                           layout_sites_on_host(scratch, whole, ODD)};
    draft->place_of = pool_take(scratch, HOST_MEMORY, whole->geometry.volume * sizeof(int));
    draft->blocks = pool_take(scratch, HOST_MEMORY, count * sizeof *draft->blocks);
    if (device_skips_work(scratch->device))
        return;

    for (int parity = 0; parity < 2; parity++)
        for (int place = 0; place < whole->geometry.volume / 2; place++)
            draft->place_of[sites[parity][place]] = place;
    for (int n = 0; n < count; n++) {
        struct block *block = &draft->blocks[n];
        int position[4];
        box_coordinates(draft->counts, n, position);
        block->colour = colour_of(draft, position);
        for (int mu = 0; mu < 4; mu++)
            block->origin[mu] = position[mu] * draft->extent[mu];
        block->place = draft->place_of[box_index(draft->geometry->local, block->origin)];
    }
    qsort(draft->blocks, count, sizeof *draft->blocks, by_colour_and_place);
}

/* The entries of struct blocks for one lane of one vector. `block` is NULL if that has none. */
static void fill_lane(int *const place[2], const struct draft *draft, const struct layout *layout, int vector,
                      int lane, const struct block *block)
{
    for (int site = 0; site < box_volume(draft->extent); site++) {
        int x[4];
        box_coordinates(draft->extent, site, x);
        int *entry = &place[parity_of(x)][block_item(layout, vector, site) * layout->stencils->lanes + lane];
        *entry = -1;
        if (!block)
            continue;
        for (int mu = 0; mu < 4; mu++)
            x[mu] += block->origin[mu];
        *entry = draft->place_of[box_index(draft->geometry->local, x)];
    }
}

/* With as many of the blocks from `first` up to `end` as it has room for. */
static struct blocks make_group(struct pool *pool, const struct chequerboard *board,
                                const struct draft *draft, int first, int end)
{
    const struct layout *layout = &board->layout;
    const size_t bytes = layout->geometry.volume / 2 * sizeof(int);
    struct pool scratch = {.device = pool->device};
    int *place[2];
    for (int parity = 0; parity < 2; parity++)
        place[parity] = pool_take(pool_for_draft(pool, &scratch), HOST_MEMORY, bytes);
    for (int vector = 0, n = first; vector < board->vectors && !device_skips_work(pool->device); vector++)
        for (int lane = 0; lane < layout->stencils->lanes; lane++, n++)
            fill_lane(place, draft, layout, vector, lane, n < end ? &draft->blocks[n] : NULL);

    struct blocks group = {.layout = layout};
    for (int parity = 0; parity < 2; parity++)
        group.place[parity] = pool_mirror(pool, place[parity], bytes);
    pool_release(&scratch);
    return group;
}

/* A GPU takes a whole colour at once. A CPU takes equal groups that stay in its last cache; each thread gets
 * whole vectors of blocks even if they are larger, as shared ones would travel between the cores' caches. */
static int vectors_in_group(const struct device *device, int blocks, int block_sites)
{
    const int lanes = target_lanes(device->target);
    const int in_colour = divided_up(divided_up(blocks, 2), lanes);
    if (device_is_gpu(device))
        return in_colour;
    const int for_a_thread = GROUP_SITES / (lanes * block_sites);
    const int cached = device->threads * (for_a_thread > 0 ? for_a_thread : 1);
    return divided_up(in_colour, divided_up(in_colour, cached));
}

static void finish_board(void *board)
{
    layout_destroy(&((struct chequerboard *)board)->layout);
}

const struct chequerboard *chequerboard_of(struct pool *pool, const struct layout *whole, const int block[4])
{
    struct chequerboard *board = pool_take_object(pool, sizeof *board, finish_board);
    if (!board)
        return NULL;
    struct draft draft = {.geometry = &whole->geometry, .extent = block};
    for (int mu = 0; mu < 4; mu++)
        draft.counts[mu] = whole->geometry.local[mu] / block[mu];
    const int blocks = (int)box_volume(draft.counts);
    /* Of an odd number of blocks, the first one's colour has one more. */
    draft.first_block[1] = colour_of(&draft, (int[4]){0}) == 0 ? divided_up(blocks, 2) : blocks / 2;
    draft.first_block[2] = blocks;

    board->vectors = vectors_in_group(pool->device, blocks, (int)box_volume(block));
    layout_create_blocks(&board->layout, pool->device, block, board->vectors);
    const int in_group = board->vectors * target_lanes(pool->device->target);
    for (int colour = 0; colour < 2; colour++)
        board->first_group[colour + 1] =
            board->first_group[colour] +
            divided_up(draft.first_block[colour + 1] - draft.first_block[colour], in_group);
    board->groups = pool_take_object(pool, board->first_group[2] * sizeof *board->groups, NULL);
    if (!board->groups)
        return NULL;

    struct pool scratch = {.device = pool->device};
    struct blocks *group = board->groups;
    list_blocks(&draft, &scratch, whole);
    for (int colour = 0; colour < 2; colour++)
        for (int first = draft.first_block[colour]; first < draft.first_block[colour + 1]; first += in_group)
            *group++ = make_group(pool, board, &draft, first, draft.first_block[colour + 1]);
    pool_release(&scratch);
    return pool->device->status->code ? NULL : board;
}
