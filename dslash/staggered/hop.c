#include "dslash/staggered/hop.h"

#include "dslash/normal.h"
#include "dslash/staggered/stored.h"

KERNEL_DIRECTORY(directory, staggered_hop_kernels);

/* Flops per site and column, as they are customarily counted: 1146 with long links, and 570 without. */
enum { LEG_FLOPS = 72, SAVED_FLOPS = 6 };

static const struct staggered_hop_kernels *kernels_of(const struct staggered *staggered)
{
    return directory[staggered->link_precision][staggered->fermion.domain->device.target];
}

struct hopper *staggered_hopper(const struct fermion *fermion, struct pool *pool, int max_columns)
{
    return hopper_on_stencil(pool, fermion, &staggered_of(fermion)->stencil->stencil, 2 * COLOUR_VECTOR,
                             max_columns);
}

/* The weights are left to the caller. */
static struct staggered_hop_args arguments_of(const struct staggered *staggered, const struct hop *hop,
                                              const struct columns *columns)
{
    const struct long_stencil *tables = staggered->stencil;
    return (struct staggered_hop_args){.launch = {.count = tables->stencil.items, .columns = *columns},
                                       .out = view_of(hop->out, hop->parity),
                                       .in = view_of(hop->in, !hop->parity),
                                       .addend = view_of(hop->addend, hop->parity),
                                       .x = view_of(hop->x, hop->parity),
                                       .probe = view_of(hop->probe, hop->parity),
                                       .fat = stored_links_of(&staggered->fat, hop->parity),
                                       .naik = stored_links_of(&staggered->naik, hop->parity),
                                       .legs = hop->in ? tables->legs : 0,
                                       .item = tables->item[hop->parity],
                                       .neighbour = tables->stencil.neighbour[hop->parity],
                                       .orders = &tables->stencil.orders,
                                       .far_orders = &tables->far_orders};
}

/* Links are read once for all columns. */
static void count_work(const struct staggered *staggered, const struct hop *hop,
                       const struct columns *columns)
{
    const struct field *fat = &staggered->fat.field;
    const int number_flops =
        (hop->addend ? 4 : 0) + (hop->x ? 4 : 0) + (hop->sums ? 4 : 0) + (hop->probe ? 8 : 0);
    int flops = COLOUR_VECTOR * number_flops;
    double bytes =
        column_bytes(hop->out) + column_bytes(hop->in) + column_bytes(hop->addend) + column_bytes(hop->x);
    if (hop->in) {
        flops += staggered->stencil->legs * LEG_FLOPS - SAVED_FLOPS;
        bytes += DIRECTIONS * (column_bytes(fat) + column_bytes(&staggered->naik.field)) / columns->count;
        field_device(fat)->done.hopped_sites += (int64_t)columns->count * fat->space.layout->geometry.volume;
    }
    field_count_work(fat, columns, flops, bytes);
}

static void run(struct hopper *hopper, struct staggered_hop_args *args, const struct hop *hop)
{
    const struct staggered *staggered = staggered_of(hopper->fermion);
    const struct staggered_hop_kernels *kernels = kernels_of(staggered);
    const struct stencil *stencil = hopper->halo.stencil;
    struct launch_options options = {.precision = staggered->fermion.precision, .sums = hop->sums};
    count_work(staggered, hop, &args->launch.columns);
    if (!hop->in) {
        device_launch(&staggered->fermion.domain->device, &kernels->hop, &args->launch, &options);
        return;
    }

    struct staggered_pack_args pack = {.in = args->in,
                                       .face_source = stencil->face_source[hop->parity],
                                       .orders = args->orders,
                                       .far_orders = args->far_orders};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        args->ghosts[direction] = halo_ghosts(&hopper->halo, direction, args->launch.columns.count);
        pack.faces[direction] = halo_packed(&hopper->halo, direction, args->launch.columns.count);
        pack.face_first[direction + 1] = stencil->face_first[direction + 1];
    }
    options.variant = hop->sums ? 2 : 1;
    halo_run(&hopper->halo, &(struct stencil_pass){.kernel = &kernels->hop,
                                                   .pack = &kernels->pack,
                                                   .arguments = &args->launch,
                                                   .pack_arguments = &pack.launch,
                                                   .options = options,
                                                   .parity = hop->parity,
                                                   .items_per_site = 1,
                                                   .pack_items_per_site = 1});
}

/* A is a number, and K = -D = -K^+, so every hop is a sum of three terms. */
void staggered_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    const double diagonal = hopper->fermion->diagonal, sign = hop->negated ? -1 : 1;
    struct staggered_hop_args args = arguments_of(staggered_of(hopper->fermion), hop, columns);
    args.of_addend = hop->term == INVERSE_ON_SUM ? sign / diagonal : sign;
    args.of_hop = hop->adjoint ? args.of_addend : -args.of_addend;
    FOR_EACH_COLUMN(c, columns)
        args.of_x[c] = hop->term == TERM_ON_X ? -sign * diagonal : -sign;
    args.sums_out_x = hop->probe && hop->x;
    run(hopper, &args, hop);
}

/* ---- The square ---- */

struct square {
    struct normal normal; /* its work space is on the other parity */
    struct hopper *hopper;
};

static void apply_square(struct linear *linear, const struct product *product, const struct columns *columns)
{
    struct square *square = (struct square *)linear;
    const struct staggered *staggered = staggered_of(square->hopper->fermion);
    const double diagonal = staggered->fermion.diagonal;
    const int parity = (int)linear->space.sites;
    if (!columns->count || linear->domain->device.dry)
        return;

    /* work = D in */
    const struct hop across = {.parity = !parity, .out = &square->normal.work, .in = product->in};
    struct staggered_hop_args args = arguments_of(staggered, &across, columns);
    args.of_hop = 1;
    run(square->hopper, &args, &across);

    /* out = (4 mass^2 + shift) in - D work */
    const struct hop back = {.parity = parity,
                             .out = product->out,
                             .in = &square->normal.work,
                             .x = product->in,
                             .probe = product->sums ? product->in : NULL,
                             .sums = product->sums};
    args = arguments_of(staggered, &back, columns);
    args.of_hop = -1;
    FOR_EACH_COLUMN(c, columns)
        args.of_x[c] = diagonal * diagonal + square->normal.shift[c];
    run(square->hopper, &args, &back);
}

struct normal *staggered_square(const struct fermion *fermion, struct pool *pool, int parity, int max_columns)
{
    struct hopper *hopper = staggered_hopper(fermion, pool, max_columns);
    struct square *square = pool_take_object(pool, sizeof *square, NULL);
    if (!square)
        return NULL;
    square->hopper = hopper;
    square->normal.linear = (struct linear){.domain = fermion->domain,
                                            .space = space_on(fermion->space, (enum sites)parity),
                                            .precision = fermion->precision,
                                            .apply = apply_square,
                                            .is_positive = true,
                                            .is_queued = domain_queues_messages(fermion->domain)};
    square->normal.work = fermion_field(pool, fermion, (enum sites) !parity, max_columns);
    return &square->normal;
}

/* ---- Narrower copies ---- */

static void narrow_links(struct link_set *set, struct pool *pool, const struct staggered *copy)
{
    const struct columns directions = first_columns(DIRECTIONS);
    const struct field exact = set->field;
    const int words = record_words(copy->link_precision, set->is_compressed ? COMPRESSED_LINK : LINK);
    set->field = field_of_words(pool, exact.space, copy->link_precision, words, DIRECTIONS);
    for (int parity = 0; parity < 2; parity++) {
        struct staggered_narrow_args args = {.from = view_of(&exact, parity),
                                             .to = stored_links_of(set, parity)};
        field_launch(&set->field, &kernels_of(copy)->narrow_links, &args.launch, &directions, NULL);
    }
}

const struct fermion *staggered_narrow(const struct fermion *fermion, struct pool *pool,
                                       enum precision precision, bool compress)
{
    if (precision == DOUBLE)
        return fermion;
    struct staggered *copy = pool_take_object(pool, sizeof *copy, NULL);
    if (!copy)
        return NULL;
    *copy = *staggered_of(fermion);
    copy->fermion.precision = SINGLE;
    copy->link_precision = precision;
    copy->stencil = copy->for_single;
    narrow_links(&copy->fat, pool, copy);
    if (has_long_links(copy)) {
        copy->naik.is_compressed = compress && copy->naik.may_be_compressed;
        copy->fermion.link_reals = 2 * (copy->naik.is_compressed ? COMPRESSED_LINK : LINK);
        narrow_links(&copy->naik, pool, copy);
    }
    return &copy->fermion;
}
