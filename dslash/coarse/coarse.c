#include "dslash/coarse/coarse.h"

#include "dslash/coarse/coarse_kernels.h"
#include "lib/fields/algebra.h"

#include <assert.h>

NARROW_KERNEL_DIRECTORY(directory, coarse_kernels);

static const struct coarse_kernels *kernels_for(const struct field *field)
{
    return directory[field->precision][field_target(field)];
}

static int sites_of(const struct layout *layout)
{
    return layout->geometry.volume / 2;
}

/* The items that hold so many places. */
static int items_for(const struct layout *layout, int places)
{
    const int lanes = target_lanes(layout->pool.device->target);
    return (places + lanes - 1) / lanes;
}

struct field coarse_field_create(struct pool *pool, const struct layout *layout, int spinors, int columns)
{
    struct field field = field_of_items(pool, layout, SINGLE, 2 * SPINOR,
                                        items_for(layout, sites_of(layout) * spinors), columns);
    for (int first = 0; first < columns; first += MAX_COLUMNS) {
        struct field part = field_from_column(&field, first);
        const struct columns all =
            first_columns(columns - first < MAX_COLUMNS ? columns - first : MAX_COLUMNS);
        field_zero(&part, &all);
    }
    return field;
}

void coarse_create(struct dirac *coarse, struct domain *domain, const struct layout *layout, int spinors,
                   enum precision precision)
{
    *coarse = (struct dirac){
        domain, layout, {.device = &domain->device}, .precision = precision, .spinors = spinors};
    const int items = sites_of(layout) * items_for(layout, SPINOR * spinors),
              words = record_words(precision, SPINOR);
    for (int parity = 0; parity < 2; parity++) {
        coarse->links[parity] =
            field_of_items(&coarse->pool, layout, precision, words, items, DIRECTIONS * spinors);
        coarse->blocks[parity] = field_of_items(&coarse->pool, layout, precision, words, items, spinors);
        coarse->inverse_blocks[parity] =
            field_of_items(&coarse->pool, layout, precision, words, items, spinors);
    }
}

static void collect(const struct field *matrices, int record, const struct field *from, int spinors)
{
    struct collect_args args = {
        .from = from->view, matrices->view, spinors, items_for(from->layout, SPINOR * spinors), record};
    field_launch(matrices, &kernels_for(matrices)->collect, &args.launch, &(struct columns){1, {0}}, NULL);
}

void coarse_set_link(struct dirac *coarse, int parity, int direction, int spinor, const struct field *columns)
{
    collect(&coarse->links[parity], direction * coarse->spinors + spinor, columns, coarse->spinors);
}

/* Without a matrix, the result is only set to unit columns. */
static void eliminate(struct field *result, const struct field *matrix, int spinors, int width, int first)
{
    struct square_args args = {
        {.count = sites_of(result->layout) * SPINOR / width, .columns = first_columns(1)},
        view_of(matrix),
        result->view,
        spinors,
        width,
        first};
    const struct launch_options options = {.precision = SINGLE};
    device_launch(result->layout->pool.device, &kernels_for(result)->unit_columns, &args.launch, &options);
    if (matrix)
        device_launch(result->layout->pool.device, &kernels_for(result)->eliminate, &args.launch, &options);
}

static void collect_square(const struct field *matrices, const struct field *columns, int spinors)
{
    for (int spinor = 0; spinor < spinors; spinor++) {
        const struct field part = field_from_column(columns, spinor * SPINOR);
        collect(matrices, spinor, &part, spinors);
    }
}

void coarse_set_site_term(struct dirac *coarse, int parity, struct field *columns, struct field *room)
{
    collect_square(&coarse->blocks[parity], columns, coarse->spinors);
    eliminate(room, columns, coarse->spinors, SPINOR, 0);
    collect_square(&coarse->inverse_blocks[parity], room, coarse->spinors);
}

void coarse_unit_columns(struct field *field, int spinors, int first)
{
    eliminate(field, NULL, spinors, SPINOR, first);
}

void coarse_orthonormal_factor(struct field *factor, struct field *gram, int spinors)
{
    eliminate(factor, gram, spinors, SPINOR / 2, 0);
}

/* out = factor matrices in + y_factor y, for `count` of each site's matrices. */
static struct dense_args dense_args_of(const struct dirac *coarse, const struct field *matrices, int count,
                                       const struct columns *columns)
{
    const int rows = SPINOR * coarse->spinors, sites = sites_of(coarse->layout);
    struct device *device = &coarse->domain->device;
    device->flops += 8.0 * rows * rows * count * sites * columns->count;
    device->bytes += column_bytes(matrices) * coarse->spinors * count + 16.0 * rows * sites * columns->count;
    return (struct dense_args){{.count = matrices->view.items, .columns = *columns},
                               .matrices = matrices->view,
                               .spinors = coarse->spinors,
                               .strips = items_for(coarse->layout, rows),
                               .sites = sites,
                               .count = count};
}

/* out = sign (K in + addend) */
static void apply_links(struct hopper *hopper, const struct hop *hop, struct field *out, float sign,
                        const struct columns *columns)
{
    const struct dirac *coarse = hopper->dirac;
    const struct stencil *stencil = hopper->halo.stencil;
    const struct field *links = &coarse->links[hop->parity];
    struct dense_args args = dense_args_of(coarse, links, hop->one_direction ? 1 : DIRECTIONS, columns);
    struct coarse_pack_args pack = {
        .in = hop->in->view, .spinors = coarse->spinors, .face_source = stencil->face_source[hop->parity]};
    args.out = out->view;
    args.in = hop->in->view;
    args.y = view_of(hop->addend);
    args.factor = args.y_factor = sign;
    args.first = hop->direction;
    args.neighbour = stencil->neighbour[hop->parity];
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        args.ghosts[direction] = halo_ghosts(&hopper->halo, direction, columns->count).data;
        args.ghost_count[direction] = hopper->halo.faces[direction].items;
        pack.faces[direction] = halo_packed(&hopper->halo, direction, columns->count).data;
        pack.face_first[direction + 1] = stencil->face_first[direction + 1];
    }
    halo_run(&hopper->halo, &(struct stencil_pass){&kernels_for(links)->dense,
                                                   &kernels_for(links)->pack,
                                                   &args.launch,
                                                   &pack.launch,
                                                   {.precision = coarse->precision},
                                                   hop->parity,
                                                   args.strips,
                                                   coarse->spinors});
}

/* A row of the site term needs all rows of the sum, so that is a second pass. */
void coarse_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    assert(!hop->adjoint && !hop->sums && (hop->term != NO_SITE_TERM || !hop->x));
    const struct dirac *coarse = hopper->dirac;
    const float sign = hop->negated ? -1 : 1;
    const bool inverse = hop->term == INVERSE_ON_SUM;
    if (hop->in)
        apply_links(hopper, hop, hop->term ? &hopper->sum : hop->out, hop->term ? 1 : sign, columns);
    if (!hop->term)
        return;
    const struct field *sum = hop->in ? &hopper->sum : hop->addend;
    const struct field *matrices = &(inverse ? coarse->inverse_blocks : coarse->blocks)[hop->parity];
    assert(hop->out != (inverse ? sum : hop->x));
    struct dense_args args = dense_args_of(coarse, matrices, 1, columns);
    args.out = hop->out->view;
    args.in = view_of(inverse ? sum : hop->x);
    args.y = view_of(inverse ? hop->x : sum);
    args.factor = inverse ? sign : -sign;
    args.y_factor = -args.factor;
    device_launch(&coarse->domain->device, &kernels_for(matrices)->dense, &args.launch,
                  &(struct launch_options){.precision = coarse->precision});
}
