#include "solvers/multigrid/aggregates.h"

#include "dslash/coarse/squares.h"
#include "lib/device/team.h"

NARROW_KERNEL_DIRECTORY(directory, aggregate_kernels);

static struct geometry coarsened(struct geometry geometry, const int block[4])
{
    for (int mu = 0; mu < 4; mu++) {
        geometry.global[mu] /= block[mu];
        geometry.local[mu] /= block[mu];
        geometry.origin[mu] /= block[mu];
    }
    geometry.volume = (int)box_volume(geometry.local);
    return geometry;
}

void aggregates_create(struct aggregates *aggregates, struct space fine, enum precision precision,
                       const int block[4], int vectors)
{
    struct pool *pool = &aggregates->pool;
    const struct geometry geometry = coarsened(fine.layout->geometry, block);
    *aggregates = (struct aggregates){.pool = {.device = fine.layout->pool.device}};
    layout_create_with_lanes(&aggregates->layout, pool->device, &geometry, 1);
    aggregates->space = spinor_space(&aggregates->layout);
    aggregates->space.site_records = vectors / VECTORS_PER_SPINOR;
    aggregates->vectors = field_create(pool, fine, precision, vectors);
    const bool on_gpu = device_is_gpu(pool->device);
    if (on_gpu)
        teams_create(&aggregates->teams, pool, &aggregates->vectors, &aggregates->space, block);
    else
        cells_create(&aggregates->cells, pool, &aggregates->vectors, &aggregates->layout, block);
    const int shares = on_gpu ? aggregates->teams.shares : aggregates->cells.count;
    aggregates->shares = view_create(pool, SINGLE, record_words(SINGLE, SPINOR),
                                     shares * aggregates->space.site_records, MAX_COLUMNS);
}

void aggregates_destroy(struct aggregates *aggregates)
{
    pool_release(&aggregates->pool);
    layout_destroy(&aggregates->layout);
}

/* One passage between the levels, with the given vectors for P. */
struct passage {
    const struct aggregates *aggregates;
    const struct field *vectors, *fine, *coarse;
    int part;
};

/* For one parity of the finer level, whose work it also counts. */
static struct aggregate_args arguments_of(const struct passage *p, int parity, const struct columns *columns)
{
    const struct aggregates *aggregates = p->aggregates;
    const int spinors = aggregates->space.site_records, count = spinors * VECTORS_PER_SPINOR;
    field_count_work(p->vectors, columns, 8 * SPINOR * count,
                     column_bytes(p->vectors) * (1 + (double)count / columns->count));
    return (struct aggregate_args){.launch = {.columns = *columns},
                                   .fine = view_of(p->fine, parity),
                                   .vectors = view_of(p->vectors, parity),
                                   .shares = aggregates->shares,
                                   .coarse = {view_of(p->coarse, EVEN), view_of(p->coarse, ODD)},
                                   .cells = aggregates->cells.of[parity][p->part],
                                   .teams = aggregates->teams.of[parity][p->part],
                                   .spinors = spinors,
                                   .coarse_sites = aggregates->layout.geometry.volume / 2};
}

static void launch(const struct passage *p, const struct kernel *kernel, struct aggregate_args *args,
                   int items, int chunk_items)
{
    args->launch.count = items;
    device_launch(field_device(p->vectors), kernel, &args->launch,
                  &(struct launch_options){.precision = SINGLE, .chunk_items = chunk_items});
}

static const struct aggregate_kernels *kernels_for(const struct passage *p)
{
    return directory[p->vectors->precision][field_target(p->vectors)];
}

/* coarse = P^+ fine. Each cell or team projects onto its share, and each aggregate gathers its shares. */
static void pass_down(const struct passage *p, const struct columns *columns)
{
    const bool by_teams = device_is_gpu(field_device(p->vectors));
    bool has_begun = false;
    FOR_EACH_PARITY(parity, &p->fine->space) {
        struct aggregate_args args = arguments_of(p, parity, columns);
        const int coarse_spinors = 2 * args.coarse_sites * args.spinors;
        const int workers = by_teams ? args.teams.pieces * coarse_spinors * TEAM : args.shares.items;
        args.adding = has_begun;
        launch(p, &kernels_for(p)->project, &args, workers, args.spinors);
        if (!by_teams || args.teams.pieces > 1)
            launch(p, &kernels_for(p)->gather, &args, coarse_spinors, 0);
        has_begun = true;
    }
}

/* fine = P coarse. For a CPU's lanes, each aggregate first spreads its numbers to its cells' shares. */
static void pass_up(const struct passage *p, const struct columns *columns)
{
    FOR_EACH_PARITY(parity, &p->fine->space) {
        struct aggregate_args args = arguments_of(p, parity, columns);
        if (!device_is_gpu(field_device(p->vectors)))
            launch(p, &kernels_for(p)->spread, &args, args.shares.items, args.spinors);
        launch(p, &kernels_for(p)->expand, &args, field_items(p->vectors), 0);
    }
}

void restrict_field(const struct aggregates *aggregates, struct field *coarse, const struct field *fine,
                    int part, const struct columns *columns)
{
    pass_down(&(struct passage){.aggregates = aggregates,
                                .vectors = &aggregates->vectors,
                                .fine = fine,
                                .coarse = coarse,
                                .part = part},
              columns);
}

void prolong_field(const struct aggregates *aggregates, struct field *fine, const struct field *coarse,
                   const struct columns *columns)
{
    pass_up(&(struct passage){.aggregates = aggregates,
                              .vectors = &aggregates->vectors,
                              .fine = fine,
                              .coarse = coarse,
                              .part = WHOLE_AGGREGATE},
            columns);
}

/* Cholesky's method in each aggregate and chirality: out = V C, with C^+ (V^+ V) C = 1. */
static void orthonormalise(const struct aggregates *aggregates, struct field *out, const struct field *v)
{
    const struct columns all = first_columns(field_columns(&aggregates->vectors));
    struct pool scratch = {.device = aggregates->pool.device};
    struct field squares = field_create(&scratch, aggregates->space, SINGLE, all.count);
    struct field room = field_create(&scratch, aggregates->space, SINGLE, all.count);
    struct passage passage = {
        .aggregates = aggregates, .vectors = v, .coarse = &squares, .part = WHOLE_AGGREGATE};

    /* squares = V^+ V */
    passage.fine = v;
    pass_down(&passage, &all);

    /* out = V C */
    squares_orthonormal_factor(&squares, &room);
    passage.fine = out;
    pass_up(&passage, &all);
    pool_release(&scratch);
}

/* That method squares the condition number, so it is done twice. */
void aggregates_set_vectors(struct aggregates *aggregates, const struct field *from, struct field *room)
{
    orthonormalise(aggregates, room, from);
    orthonormalise(aggregates, &aggregates->vectors, room);
}
