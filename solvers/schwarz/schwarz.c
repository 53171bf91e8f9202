#include "solvers/schwarz/schwarz.h"

#include "lib/fields/algebra.h"
#include "solvers/schwarz/schwarz_kernels.h"

#include <stdlib.h>
#include <string.h>

NARROW_KERNEL_DIRECTORY(directory, schwarz_kernels);

/* The sites of a group for each thread: about 6 MiB with twelve columns in 16 bits. A thread gets whole
 * vectors of blocks even if they are larger, as shared ones would travel between the cores' caches. */
enum { GROUP_SITES = 4096, BLOCK_SITES = 512 };

struct block_group {
    struct dirac dirac;
    int *place[2]; /* by parity: see struct regroup_args */
};

static int next_even_divisor(int number, int after)
{
    do
        after += 2;
    while (after < number && number % after);
    return after;
}

/* The shortest edge grows, while the block stays small and each colour still fills the lanes. */
static void choose_block(int block[4], const struct domain *domain)
{
    const struct geometry *geometry = &domain->geometry;
    const int most = geometry->volume / (2 * target_lanes(domain->device.target));
    block[0] = block[1] = block[2] = block[3] = 2;
    for (;;) {
        int best = -1, best_edge = 0;
        for (int mu = 0; mu < 4; mu++) {
            const int edge = next_even_divisor(geometry->local[mu], block[mu]);
            const int64_t sites = box_volume(block) / block[mu] * edge;
            if (edge <= geometry->local[mu] && sites <= BLOCK_SITES && sites <= most &&
                (best < 0 || edge <= best_edge)) {
                best = mu;
                best_edge = edge;
            }
        }
        if (best < 0)
            return;
        block[best] = best_edge;
    }
}

int schwarz_complete_plan(struct schwarz_plan *plan, const struct domain *domain, struct status *status)
{
    const int *local = domain->geometry.local;
    int chosen[4], *block = plan->block;
    choose_block(chosen, domain);
    if (!block[0] && !block[1] && !block[2] && !block[3])
        memcpy(block, chosen, sizeof chosen);
    plan->cycles = plan->cycles ? plan->cycles : 3;
    plan->steps = plan->steps ? plan->steps : 6;
    for (int mu = 0; mu < 4; mu++)
        if (block[mu] < 2 || block[mu] % 2 || local[mu] % block[mu])
            return status_fail(status, BAD_INPUT,
                               "the Schwarz block %d %d %d %d must have even extents that divide a rank's "
                               "lattice %d %d %d %d; %d %d %d %d would do",
                               XYZT(block), XYZT(local), XYZT(chosen));
    return SUCCESS;
}

/* Blocks that share the items of the whole field sort together, so a group makes full use of what
 * it reads. */
struct block {
    int colour, place, origin[4];
};

static int by_colour_and_place(const void *first, const void *second)
{
    const struct block *a = first, *b = second;
    return a->colour != b->colour ? a->colour - b->colour : a->place - b->place;
}

/* The tables on the host. */
struct draft {
    const struct schwarz *schwarz;
    const struct geometry *geometry;
    int counts[4];
    int *place_of; /* by local site */
    struct block *blocks;
};

static void list_blocks(const struct draft *draft)
{
    const int count = (int)box_volume(draft->counts), *extent = draft->schwarz->plan.block;
    for (int n = 0; n < count; n++) {
        struct block *block = &draft->blocks[n];
        box_coordinates(draft->counts, n, block->origin);
        for (int mu = 0; mu < 4; mu++) {
            block->colour ^= (block->origin[mu] + draft->geometry->origin[mu] / extent[mu]) & 1;
            block->origin[mu] *= extent[mu];
        }
        block->place = draft->place_of[box_index(draft->geometry->local, block->origin)];
    }
    qsort(draft->blocks, count, sizeof *draft->blocks, by_colour_and_place);
}

static void fill_places(int *const place[2], const struct draft *draft, int first, int end)
{
    const struct schwarz *schwarz = draft->schwarz;
    const int lanes = schwarz->layout.stencils->lanes, *extent = schwarz->plan.block;
    for (int n = 0; n < schwarz->vectors * lanes; n++) {
        for (int site = 0; site < box_volume(extent); site++) {
            int x[4];
            box_coordinates(extent, site, x);
            int *entry =
                &place[parity_of(x)][block_item(&schwarz->layout, n / lanes, site) * lanes + n % lanes];
            for (int mu = 0; mu < 4 && first + n < end; mu++)
                x[mu] += draft->blocks[first + n].origin[mu];
            *entry = first + n < end ? draft->place_of[box_index(draft->geometry->local, x)] : -1;
        }
    }
}

static void regroup(const struct kernel *kernel, const struct field *blocks, const struct field *whole,
                    const int *place, const int *cuts, const struct columns *columns)
{
    struct regroup_args args = {.blocks = blocks->view, whole->view, blocks->words, place, cuts};
    field_launch(blocks, kernel, &args.launch, columns, NULL);
    field_count_work(blocks, columns, 0, 2 * column_bytes(blocks));
}

static const struct schwarz_kernels *kernels_of(const struct schwarz *schwarz)
{
    return directory[schwarz->residual.precision][field_target(&schwarz->residual)];
}

static struct field copy_of(struct pool *pool, const struct schwarz *schwarz, const struct field *whole,
                            const int *place, const int *cuts)
{
    const struct columns all = first_columns(whole->view.columns);
    const struct field copy = field_create(pool, &schwarz->layout, whole->precision, whole->words, all.count);
    if (whole->words)
        regroup(&kernels_of(schwarz)->to_blocks, &copy, whole, place, cuts, &all);
    return copy;
}

/* The symmetric form needs A itself only beside a twisted mass. */
static struct block_group make_group(struct pool *pool, const struct draft *draft, int first, int end)
{
    const struct schwarz *schwarz = draft->schwarz;
    const struct dirac *whole = schwarz->whole->hopper.dirac;
    struct pool scratch = {.device = pool->device};
    struct block_group group = {.dirac = *whole};
    const size_t bytes = schwarz->layout.geometry.volume / 2 * sizeof(int);
    for (int parity = 0; parity < 2; parity++)
        group.place[parity] = pool_take(pool_for_draft(pool, &scratch), HOST_MEMORY, bytes);
    if (!device_skips_work(pool->device))
        fill_places(group.place, draft, first, end);
    group.dirac.layout = &schwarz->layout;
    for (int parity = 0; parity < 2; parity++) {
        const int *place = group.place[parity] = pool_mirror(pool, group.place[parity], bytes);
        group.dirac.links[parity] =
            copy_of(pool, schwarz, &whole->links[parity], place, schwarz->layout.cuts[parity]);
        group.dirac.inverse_blocks[parity] =
            copy_of(pool, schwarz, &whole->inverse_blocks[parity], place, NULL);
        if (whole->action.twist != 0)
            group.dirac.blocks[parity] = copy_of(pool, schwarz, &whole->blocks[parity], place, NULL);
    }
    pool_release(&scratch);
    return group;
}

static void make_groups(struct schwarz *schwarz, struct pool *pool, struct draft *draft,
                        const int first_block[3])
{
    const struct layout *layout = schwarz->residual.layout;
    const int per_group = schwarz->vectors * schwarz->layout.stencils->lanes;
    struct pool scratch = {.device = pool->device};
    draft->place_of = pool_take(&scratch, HOST_MEMORY, layout->geometry.volume * sizeof(int));
    draft->blocks = pool_take(&scratch, HOST_MEMORY, first_block[2] * sizeof *draft->blocks);
    for (int parity = 0; parity < 2; parity++) {
        const int *site = layout_sites_on_host(&scratch, layout, parity);
        for (int place = 0; !device_skips_work(pool->device) && place < layout->geometry.volume / 2; place++)
            draft->place_of[site[place]] = place;
    }
    if (!device_skips_work(pool->device))
        list_blocks(draft);
    schwarz->groups =
        pool_take(pool, HOST_MEMORY, (first_block[2] / per_group + 2) * sizeof *schwarz->groups);
    for (int colour = 0, count = 0; colour < 2; schwarz->first_group[++colour] = count) {
        for (int first = first_block[colour]; first < first_block[colour + 1]; first += per_group, count++) {
            const struct block_group group = make_group(pool, draft, first, first_block[colour + 1]);
            if (schwarz->groups)
                schwarz->groups[count] = group;
        }
    }
    pool_release(&scratch);
}

void schwarz_create(struct schwarz *schwarz, struct pool *pool, struct schur *whole,
                    const struct schwarz_plan *plan, int max_columns)
{
    const struct dirac *dirac = whole->hopper.dirac;
    const struct device *device = pool->device;
    *schwarz = (struct schwarz){*plan, whole, .residual = operand_create(pool, dirac, max_columns)};
    struct draft draft = {schwarz, .geometry = &dirac->layout->geometry};
    int first_colour = 0;
    for (int mu = 0; mu < 4; mu++) {
        draft.counts[mu] = draft.geometry->local[mu] / plan->block[mu];
        first_colour ^= draft.geometry->origin[mu] / plan->block[mu] & 1;
    }
    const int blocks = (int)box_volume(draft.counts), lanes = target_lanes(device->target);
    const int vectors = ((blocks + 1) / 2 + lanes - 1) / lanes;
    const int per_thread = GROUP_SITES / (lanes * (int)box_volume(plan->block));
    const int cached = device_is_gpu(device) ? vectors : device->threads * (per_thread ? per_thread : 1);
    const int groups = cached > 1 ? (vectors + cached - 1) / cached : vectors;
    schwarz->vectors = (vectors + groups - 1) / groups;
    layout_create_blocks(&schwarz->layout, pool->device, plan->block, schwarz->vectors);
    make_groups(schwarz, pool, &draft, (int[]){0, (blocks + !first_colour) / 2, blocks});

    struct dirac model = *dirac; /* each group puts its own in its place */
    model.layout = &schwarz->layout;
    schur_create(&schwarz->inside, pool, &model, whole->parity, SYMMETRIC, max_columns);
    schwarz->inside.hopper.dirac = NULL;
    schwarz->x = operand_create(pool, &model, max_columns);
    schwarz->r = operand_create(pool, &model, max_columns);
    schwarz->t = operand_create(pool, &model, max_columns);
}

void schwarz_destroy(struct schwarz *schwarz)
{
    schur_destroy(&schwarz->inside);
    layout_destroy(&schwarz->layout);
}

static void solve_group(struct schwarz *schwarz, const struct block_group *group, struct field *z,
                        const struct columns *columns)
{
    const struct schwarz_kernels *kernels = kernels_of(schwarz);
    const struct layout *layout = &schwarz->layout;
    const int *place = group->place[schwarz->inside.parity];
    struct minimise_args args = {{.count = schwarz->vectors * columns->count, .columns = first_columns(1)},
                                 *columns,
                                 schwarz->x.view,
                                 schwarz->r.view,
                                 schwarz->t.view,
                                 schwarz->vectors,
                                 (int)box_volume(schwarz->plan.block) / 2,
                                 block_item(layout, 1, 0),
                                 .site_stride = block_item(layout, 0, 2)};
    schwarz->inside.hopper.dirac = &group->dirac;
    regroup(&kernels->to_blocks, &schwarz->r, &schwarz->residual, place, NULL, columns);
    regroup(&kernels->to_blocks, &schwarz->x, z, place, NULL, columns);
    for (int step = 1; step <= schwarz->plan.steps; step++) {
        schur_apply(&schwarz->inside, &(struct product){&schwarz->t, .in = &schwarz->r}, columns);
        args.last = step == schwarz->plan.steps;
        device_launch(layout->pool.device, &kernels->minimise, &args.launch,
                      &(struct launch_options){.precision = SINGLE, .chunk_items = 1});
        field_count_work(&schwarz->r, columns, 28 * SPINOR, 5 * column_bytes(&schwarz->r));
    }
    regroup(&kernels->from_blocks, &schwarz->x, z, place, NULL, columns);
}

void schwarz_apply(struct schwarz *schwarz, struct field *z, bool from_z, const struct field *r,
                   const struct columns *columns)
{
    if (!from_z)
        field_zero(z, columns);
    for (int sweep = 0; sweep < 2 * schwarz->plan.cycles; sweep++) {
        schur_relax(schwarz->whole, &schwarz->residual, sweep || from_z ? z : NULL, r, true, columns);
        for (int group = schwarz->first_group[sweep % 2]; group < schwarz->first_group[sweep % 2 + 1];
             group++)
            solve_group(schwarz, &schwarz->groups[group], z, columns);
    }
}
