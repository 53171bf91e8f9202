#include "solvers/multigrid/cells.h"

NARROW_KERNEL_DIRECTORY(directory, aggregate_kernels);

void aggregates_create(struct aggregates *aggregates, const struct field *model, int fine_spinors,
                       const int block[4], int vectors)
{
    struct pool *pool = &aggregates->pool;
    struct geometry geometry = model->layout->geometry;
    *aggregates = (struct aggregates){{.device = model->layout->pool.device},
                                      .block = {XYZT(block)},
                                      .spinors = vectors / VECTORS_PER_SPINOR};
    for (int mu = 0; mu < 4; mu++) {
        geometry.global[mu] /= block[mu];
        geometry.local[mu] /= block[mu];
        geometry.origin[mu] /= block[mu];
    }
    geometry.volume = (int)box_volume(geometry.local);
    layout_create_with_lanes(&aggregates->layout, pool->device, &geometry, 1);
    for (int parity = 0; parity < 2; parity++)
        aggregates->vectors[parity] = field_like(pool, model, vectors);
    cells_create(aggregates, fine_spinors);
    aggregates->shares = field_of_items(pool, &aggregates->layout, SINGLE, 2 * SPINOR,
                                        aggregates->cell_count * aggregates->spinors, MAX_COLUMNS);
}

void aggregates_destroy(struct aggregates *aggregates)
{
    pool_release(&aggregates->pool);
    layout_destroy(&aggregates->layout);
}

/* One parity of a restriction or a prolongation, with the given vectors for P. */
static void transfer(const struct aggregates *aggregates, struct aggregate_args args,
                     const struct field *vectors, const struct field coarse[2], bool restricting)
{
    struct device *device = aggregates->pool.device;
    const struct aggregate_kernels *kernels = directory[vectors->precision][device->target];
    const int shares = aggregates->shares.view.items, count = aggregates->spinors * VECTORS_PER_SPINOR;
    args.vectors = vectors->view;
    args.shares = aggregates->shares.view;
    args.coarse[EVEN] = coarse[EVEN].view;
    args.coarse[ODD] = coarse[ODD].view;
    args.spinors = aggregates->spinors;
    args.coarse_sites = aggregates->layout.geometry.volume / 2;
    args.launch.count = shares;
    device_launch(device, restricting ? &kernels->project : &kernels->spread, &args.launch,
                  &(struct launch_options){.precision = SINGLE, .chunk_items = aggregates->spinors});
    args.launch.count = restricting ? 2 * args.coarse_sites * args.spinors : vectors->view.items;
    device_launch(device, restricting ? &kernels->gather : &kernels->expand, &args.launch,
                  &(struct launch_options){.precision = SINGLE});
    field_count_work(vectors, &args.launch.columns, 8 * SPINOR * count,
                     column_bytes(vectors) * (1 + (double)count / args.launch.columns.count));
}

static void restrict_with(const struct aggregates *aggregates, const struct field *const vectors[2],
                          struct field coarse[2], const struct field *const fine[2], int part,
                          const struct columns *columns)
{
    for (int parity = !fine[EVEN]; parity < 2; parity++)
        transfer(aggregates,
                 (struct aggregate_args){{.columns = *columns},
                                         fine[parity]->view,
                                         .cells = aggregates->cells[parity][part],
                                         .adding = parity && fine[EVEN]},
                 vectors[parity], coarse, true);
}

static void prolong_with(const struct aggregates *aggregates, const struct field *vectors, struct field *fine,
                         int parity, const struct field coarse[2], const struct columns *columns)
{
    transfer(aggregates,
             (struct aggregate_args){
                 {.columns = *columns}, fine->view, .cells = aggregates->cells[parity][WHOLE_AGGREGATE]},
             vectors, coarse, false);
}

void restrict_field(const struct aggregates *aggregates, struct field coarse[2], const struct field *even,
                    const struct field *odd, int part, const struct columns *columns)
{
    restrict_with(aggregates, (const struct field *[]){&aggregates->vectors[EVEN], &aggregates->vectors[ODD]},
                  coarse, (const struct field *[]){even, odd}, part, columns);
}

void prolong_field(const struct aggregates *aggregates, struct field *fine, int parity,
                   const struct field coarse[2], const struct columns *columns)
{
    prolong_with(aggregates, &aggregates->vectors[parity], fine, parity, coarse, columns);
}

/* Cholesky's method, V C with C^+ (V^+ V) C = 1, squares the condition number, so it is done twice. */
void aggregates_set_vectors(struct aggregates *aggregates, const struct field *even, const struct field *odd,
                            struct field room[2])
{
    const struct columns all = first_columns(aggregates->spinors * VECTORS_PER_SPINOR);
    struct pool scratch = {.device = aggregates->pool.device};
    struct field gram[2], factor[2];
    for (int parity = 0; parity < 2; parity++) {
        gram[parity] = coarse_field_create(&scratch, &aggregates->layout, aggregates->spinors, all.count);
        factor[parity] = coarse_field_create(&scratch, &aggregates->layout, aggregates->spinors, all.count);
    }
    for (int pass = 0; pass < 2; pass++) {
        const struct field *const from[2] = {pass ? &room[EVEN] : even, pass ? &room[ODD] : odd};
        restrict_with(aggregates, from, gram, from, WHOLE_AGGREGATE, &all);
        for (int parity = 0; parity < 2; parity++)
            coarse_orthonormal_factor(&factor[parity], &gram[parity], aggregates->spinors);
        for (int parity = 0; parity < 2; parity++)
            prolong_with(aggregates, from[parity], pass ? &aggregates->vectors[parity] : &room[parity],
                         parity, factor, &all);
    }
    pool_release(&scratch);
}
