#include "solvers/schwarz/schwarz.h"

#include "lib/device/team.h"
#include "solvers/schwarz/chequerboard.h"
#include "solvers/schwarz/schwarz_kernels.h"

NARROW_KERNEL_DIRECTORY(directory, schwarz_kernels);

struct schwarz {
    struct schwarz_plan plan;
    struct schur *whole;
    struct field residual; /* of the symmetric form */
    const struct chequerboard *board;
    struct schur **inside; /* each group's symmetric form */
    struct field x, r, t;  /* on the group at work */
    struct view shares;    /* see struct minimise_args */
};

struct schwarz *schwarz_of(struct pool *pool, struct schur *whole, const struct schwarz_plan *plan,
                           int max_columns)
{
    const struct fermion *fermion = whole->hopper->fermion;
    const struct chequerboard *board = chequerboard_of(pool, fermion->space.layout, plan->block);
    if (!board)
        return NULL;

    const int groups = board->first_group[2];
    struct schur **inside = pool_take_object(pool, groups * sizeof(struct schur *), NULL);
    for (int n = 0; inside && n < groups; n++) {
        const struct fermion *on_blocks = fermion->ops->on_blocks(fermion, pool, &board->groups[n]);
        inside[n] = n == 0 ? schur_of(pool, on_blocks, SYMMETRIC, whole->parity, max_columns)
                           : schur_like(pool, inside[0], on_blocks);
    }

    struct schwarz *schwarz = pool_take_object(pool, sizeof *schwarz, NULL);
    if (!schwarz || !inside)
        return NULL;
    *schwarz = (struct schwarz){.plan = *plan, .whole = whole, .board = board, .inside = inside};
    schwarz->residual = linear_field(pool, &whole->linear, max_columns);
    schwarz->x = linear_field(pool, &inside[0]->linear, max_columns);
    schwarz->r = linear_field(pool, &inside[0]->linear, max_columns);
    schwarz->t = linear_field(pool, &inside[0]->linear, max_columns);
    if (device_is_gpu(pool->device))
        schwarz->shares = view_create(pool, SINGLE, record_words(SINGLE, SHARE_RECORD),
                                      field_items(&schwarz->r) / TEAM, max_columns);
    return schwarz;
}

/* See struct minimise_args. */
static void minimise(const struct schwarz *schwarz, bool is_last, const struct columns *columns)
{
    const struct field *r = &schwarz->r;
    const struct schwarz_kernels *kernels = directory[r->precision][field_target(r)];
    const int parity = schwarz->whole->parity;
    struct minimise_args args = {.columns = *columns,
                                 .x = view_of(&schwarz->x, parity),
                                 .r = view_of(r, parity),
                                 .t = view_of(&schwarz->t, parity),
                                 .shares = schwarz->shares,
                                 .sites = (int)box_volume(schwarz->plan.block) / 2,
                                 .last = is_last};
    if (device_is_gpu(field_device(r))) {
        field_launch(r, &kernels->block_products, &args.launch, columns, NULL);
        field_launch(r, &kernels->minimise, &args.launch, columns, NULL);
    } else {
        args.launch =
            (struct launch){.count = schwarz->board->vectors * columns->count, .columns = first_columns(1)};
        device_launch(field_device(r), &kernels->minimise, &args.launch,
                      &(struct launch_options){.precision = SINGLE, .chunk_items = 1});
    }
    field_count_work(r, columns, 28 * r->space.record, 5 * column_bytes(r));
}

static void solve_group(struct schwarz *schwarz, int group, struct field *z, const struct columns *columns)
{
    const struct blocks *blocks = &schwarz->board->groups[group];
    field_to_blocks(&schwarz->r, &schwarz->residual, blocks, columns);
    field_to_blocks(&schwarz->x, z, blocks, columns);
    for (int step = 1; step <= schwarz->plan.steps; step++) {
        linear_apply(&schwarz->inside[group]->linear,
                     &(struct product){.out = &schwarz->t, .in = &schwarz->r}, columns);
        minimise(schwarz, step == schwarz->plan.steps, columns);
    }
    field_from_blocks(z, &schwarz->x, blocks, columns);
}

void schwarz_apply(struct schwarz *schwarz, struct field *z, bool from_z, const struct field *r,
                   const struct columns *columns)
{
    const int *first_group = schwarz->board->first_group;
    bool is_zero = !from_z;
    if (is_zero)
        field_zero(z, columns);
    for (int cycle = 0; cycle < schwarz->plan.cycles; cycle++) {
        for (int colour = 0; colour < 2; colour++) {
            schur_symmetric_residual(schwarz->whole, &schwarz->residual, is_zero ? NULL : z, r, columns);
            for (int group = first_group[colour]; group < first_group[colour + 1]; group++)
                solve_group(schwarz, group, z, columns);
            is_zero = false;
        }
    }
}
