#include "dslash/coarse/coarse.h"

#include "dslash/coarse/coarse_kernels.h"

#include <assert.h>

NARROW_KERNEL_DIRECTORY(directory, coarse_kernels);

static const struct coarse_kernels *kernels_for(const struct field *field)
{
    return directory[field->precision][field_target(field)];
}

static const struct coarse *coarse_of(const struct fermion *fermion)
{
    return (const struct coarse *)fermion;
}

/* Of one parity. */
static int sites_of(const struct space *space)
{
    return space->layout->geometry.volume / 2;
}

static int rows_of(const struct space *space)
{
    return space->record * space->site_records;
}

static int lanes_of(const struct space *space)
{
    return target_lanes(space->layout->pool.device->target);
}

static int strips_of(const struct space *space)
{
    return (rows_of(space) + lanes_of(space) - 1) / lanes_of(space);
}

/* ---- Hops ---- */

static struct hopper *coarse_hopper(const struct fermion *fermion, struct pool *pool, int max_columns)
{
    struct hopper *hopper = hopper_with_halo(pool, fermion, 2 * rows_of(&fermion->space), max_columns);
    if (!hopper)
        return NULL;
    /* A hop has one parity, so both use the same memory. */
    hopper->sum = fermion_field(pool, fermion, EVEN_SITES, max_columns);
    hopper->sum.space.sites = ALL_SITES;
    hopper->sum.part[ODD] = hopper->sum.part[EVEN];
    return hopper;
}

/* For a product with `count` of each site's matrices, which it also counts. */
static struct dense_args dense_args_of(const struct fermion *fermion, const struct field *matrices,
                                       int parity, int count, const struct columns *columns)
{
    const struct space *space = &fermion->space;
    const int rows = rows_of(space), sites = sites_of(space);
    struct device *device = &fermion->domain->device;
    device->done.flops += 8.0 * rows * rows * count * sites * columns->count;
    device->done.bytes +=
        column_bytes(matrices) * space->site_records * count + 16.0 * rows * sites * columns->count;
    return (struct dense_args){.launch = {.count = field_items(matrices), .columns = *columns},
                               .matrices = view_of(matrices, parity),
                               .spinors = space->site_records,
                               .strips = strips_of(space),
                               .sites = sites,
                               .count = count};
}

/* out = +-(K in + addend), where K has `count` directions from `first` on. */
static void apply_links(struct hopper *hopper, const struct hop *hop, int first, int count,
                        const struct columns *columns)
{
    const struct stencil *stencil = hopper->halo.stencil;
    const struct field *links = &coarse_of(hopper->fermion)->links;
    struct dense_args args = dense_args_of(hopper->fermion, links, hop->parity, count, columns);
    args.out = view_of(hop->out, hop->parity);
    args.in = view_of(hop->in, !hop->parity);
    args.y = view_of(hop->addend, hop->parity);
    args.factor = args.y_factor = hop->negated ? -1 : 1;
    args.first = first;
    args.neighbour = stencil->neighbour[hop->parity];

    struct coarse_pack_args pack = {
        .in = args.in, .spinors = args.spinors, .face_source = stencil->face_source[hop->parity]};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        args.ghosts[direction] = halo_ghosts(&hopper->halo, direction, columns->count).data;
        args.ghost_count[direction] = hopper->halo.faces[direction].items;
        pack.faces[direction] = halo_packed(&hopper->halo, direction, columns->count).data;
        pack.face_first[direction + 1] = stencil->face_first[direction + 1];
    }
    halo_run(&hopper->halo, &(struct stencil_pass){.kernel = &kernels_for(links)->dense,
                                                   .pack = &kernels_for(links)->pack,
                                                   .arguments = &args.launch,
                                                   .pack_arguments = &pack.launch,
                                                   .options = {.precision = links->precision},
                                                   .parity = hop->parity,
                                                   .items_per_site = args.strips,
                                                   .pack_items_per_site = args.spinors});
}

/* out = sign (matrices in - y) */
static void apply_blocks(const struct hopper *hopper, const struct hop *hop, const struct field *matrices,
                         float sign, const struct field *in, const struct field *y,
                         const struct columns *columns)
{
    struct dense_args args = dense_args_of(hopper->fermion, matrices, hop->parity, 1, columns);
    args.out = view_of(hop->out, hop->parity);
    args.in = view_of(in, hop->parity);
    args.y = view_of(y, hop->parity);
    args.factor = sign;
    args.y_factor = -sign;
    assert(!args.out.data || args.out.data != args.in.data);
    device_launch(field_device(matrices), &kernels_for(matrices)->dense, &args.launch,
                  &(struct launch_options){.precision = matrices->precision});
}

/* A row of the site term needs all rows of the sum, so that is a second pass. */
static void coarse_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    const struct coarse *coarse = coarse_of(hopper->fermion);
    assert(!hop->adjoint && !hop->sums);
    if (hop->term == NO_SITE_TERM) {
        assert(hop->in && !hop->x);
        apply_links(hopper, hop, 0, DIRECTIONS, columns);
        return;
    }

    const struct field *sum = hop->in ? &hopper->sum : hop->addend;
    const struct hop to_sum = {
        .parity = hop->parity, .out = &hopper->sum, .in = hop->in, .addend = hop->addend};
    if (hop->in)
        apply_links(hopper, &to_sum, 0, DIRECTIONS, columns);

    const float sign = hop->negated ? -1 : 1;
    if (hop->term == INVERSE_ON_SUM)
        apply_blocks(hopper, hop, &coarse->inverse_blocks, sign, sum, hop->x, columns);
    else
        apply_blocks(hopper, hop, &coarse->blocks, -sign, hop->x, sum, columns);
}

static void coarse_one_direction(struct hopper *hopper, const struct hop *hop, int direction,
                                 const struct columns *columns)
{
    apply_links(hopper, hop, direction, 1, columns);
}

/* ---- Set-up ---- */

struct coarse *coarse_create(struct pool *pool, struct domain *domain, struct space space,
                             enum precision matrix_precision)
{
    static const struct fermion_ops ops = {
        .hopper = coarse_hopper, .hop = coarse_hop, .one_direction = coarse_one_direction};
    struct coarse *coarse = pool_take_object(pool, sizeof *coarse, NULL);
    if (!coarse)
        return NULL;
    coarse->fermion = (struct fermion){.ops = &ops, .domain = domain, .space = space, .precision = SINGLE};

    struct space rows = space;
    rows.site_records = strips_of(&space) * lanes_of(&space);
    coarse->links = field_create(pool, rows, matrix_precision, DIRECTIONS * space.site_records);
    coarse->blocks = field_create(pool, rows, matrix_precision, space.site_records);
    coarse->inverse_blocks = field_create(pool, rows, matrix_precision, space.site_records);
    return coarse;
}

/* The first twelve columns of `from` become the record `record` of each row. */
static void collect(const struct field *matrices, int record, const struct field *from)
{
    const struct columns one = first_columns(1);
    FOR_EACH_PARITY(parity, &from->space) {
        struct collect_args args = {.from = view_of(from, parity),
                                    .matrices = view_of(matrices, parity),
                                    .spinors = from->space.site_records,
                                    .strips = strips_of(&from->space),
                                    .record = record};
        field_launch(matrices, &kernels_for(matrices)->collect, &args.launch, &one, NULL);
    }
}

void coarse_set_link(struct coarse *coarse, int direction, int spinor, const struct field *columns)
{
    collect(&coarse->links, direction * coarse->fermion.space.site_records + spinor, columns);
}

static void collect_square(const struct field *matrices, const struct field *columns)
{
    for (int spinor = 0; spinor < columns->space.site_records; spinor++) {
        const struct field part = field_from_column(columns, spinor * SPINOR);
        collect(matrices, spinor, &part);
    }
}

/* Runs a kernel on each of the square matrices of struct square_args. */
static void run_on_squares(const struct kernel *kernel, struct field *result, const struct field *matrix,
                           int width, int first)
{
    FOR_EACH_PARITY(parity, &result->space) {
        struct square_args args = {
            .launch = {.count = sites_of(&result->space) * SPINOR / width, .columns = first_columns(1)},
            .matrix = view_of(matrix, parity),
            .result = view_of(result, parity),
            .spinors = result->space.site_records,
            .width = width,
            .first = first};
        device_launch(field_device(result), kernel, &args.launch,
                      &(struct launch_options){.precision = SINGLE});
    }
}

static void eliminate(struct field *result, struct field *matrix, int width)
{
    run_on_squares(&kernels_for(result)->unit_columns, result, NULL, width, 0);
    run_on_squares(&kernels_for(result)->eliminate, result, matrix, width, 0);
}

void coarse_set_site_term(struct coarse *coarse, struct field *columns, struct field *room)
{
    collect_square(&coarse->blocks, columns);
    eliminate(room, columns, SPINOR);
    collect_square(&coarse->inverse_blocks, room);
}

void coarse_unit_columns(struct field *field, int first)
{
    run_on_squares(&kernels_for(field)->unit_columns, field, NULL, SPINOR, first);
}

void coarse_orthonormal_factor(struct field *factor, struct field *gram)
{
    eliminate(factor, gram, SPINOR / 2);
}
