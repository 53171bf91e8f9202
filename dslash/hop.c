#include "dslash/coarse/coarse.h"

/* Flops per site and column, as they are customarily counted. */
enum { HOP_FLOPS = 1320, CLOVER_FLOPS = 504 };

struct field operand_create(struct pool *pool, const struct dirac *dirac, int columns)
{
    return dirac->spinors ? coarse_field_create(pool, dirac->layout, dirac->spinors, columns)
                          : spinor_field_create(pool, dirac->layout, dirac->precision, columns);
}

void hopper_create(struct hopper *hopper, struct pool *pool, const struct dirac *dirac, int max_columns)
{
    const int words =
        dirac->spinors ? 2 * SPINOR * dirac->spinors : record_words(dirac->precision, HALF_SPINOR);
    hopper->dirac = dirac;
    halo_create(&hopper->halo, pool, dirac->domain, layout_stencil(dirac->layout, dirac->precision), words,
                word_bytes(dirac->precision), max_columns);
    if (dirac->spinors)
        hopper->sum = operand_create(pool, dirac, max_columns);
}

void hopper_destroy(struct hopper *hopper)
{
    halo_destroy(&hopper->halo);
}

static void count_work(const struct dirac *dirac, const struct hop *hop, const struct hop_args *args,
                       const struct columns *columns)
{
    int flops = (hop->in ? HOP_FLOPS / (hop->one_direction ? DIRECTIONS : 1) : 0) +
                SPINOR * (2 * !!hop->addend + 2 * !!hop->x + 4 * !!hop->sums + 16 * !!hop->probe);
    double shared = column_bytes(hop->probe) + (hop->in ? DIRECTIONS * column_bytes(dirac->links) : 0);
    for (int f = 0; f < args->factors; f++) {
        flops += dirac->has_clover ? CLOVER_FLOPS : 2 * SPINOR;
        shared += 2 * column_bytes(dirac->blocks);
    }
    const double own =
        column_bytes(hop->out) + column_bytes(hop->in) + column_bytes(hop->addend) + column_bytes(hop->x);
    if (hop->in && !hop->one_direction)
        dirac->domain->device.hopped_sites += (int64_t)columns->count * dirac->layout->geometry.volume;
    field_count_work(dirac->links, columns, flops, own + shared / columns->count);
}

static void run_with_halos(struct hopper *hopper, struct hop_args *args, struct stencil_pass pass)
{
    const struct stencil *stencil = hopper->halo.stencil;
    struct pack_args pack = {.in = args->in,
                             .face_source = stencil->face_source[pass.parity],
                             .orders = &stencil->orders,
                             .adjoint = args->adjoint};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        args->ghosts[direction] = halo_ghosts(&hopper->halo, direction, args->launch.columns.count);
        pack.faces[direction] = halo_packed(&hopper->halo, direction, args->launch.columns.count);
        pack.face_first[direction + 1] = stencil->face_first[direction + 1];
    }
    pass.pack = &dirac_kernels(hopper->dirac)->pack;
    pass.pack_arguments = &pack.launch;
    pass.items_per_site = pass.pack_items_per_site = 1;
    halo_run(&hopper->halo, &pass);
}

void hop_apply(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    const struct dirac *dirac = hopper->dirac;
    const struct stencil *stencil = hopper->halo.stencil;
    struct device *device = &dirac->domain->device;
    if (!columns->count || device->dry)
        return;
    if (dirac->spinors) {
        coarse_hop(hopper, hop, columns);
        return;
    }
    struct hop_args args = {.launch = {.count = stencil->items, .columns = *columns},
                            .out = view_of(hop->out),
                            .in = view_of(hop->in),
                            .addend = view_of(hop->addend),
                            .x = view_of(hop->x),
                            .probe = view_of(hop->probe),
                            .links = dirac_links(dirac, hop->parity),
                            .neighbour = stencil->neighbour[hop->parity],
                            .fresh = stencil->fresh[hop->parity],
                            .orders = &stencil->orders,
                            .adjoint = hop->adjoint,
                            .streaming = hop->out != hop->addend && hop->out != hop->x &&
                                         outgrows_caches(hop->out, columns),
                            .factors_on_x = hop->term == TERM_ON_X,
                            .negated = hop->negated,
                            .direction = hop->direction};
    if (hop->term != NO_SITE_TERM)
        args.factors =
            dirac_site_factors(args.factor, dirac, hop->parity, hop->term == INVERSE_ON_SUM, hop->adjoint);
    count_work(dirac, hop, &args, columns);

    const struct kernel *kernel = hop->one_direction   ? &dirac_kernels(dirac)->one_direction
                                  : columns->count > 1 ? &dirac_kernels(dirac)->hop_batch
                                                       : &dirac_kernels(dirac)->hop;
    struct launch_options options = {.precision = dirac->precision, .sums = hop->sums};
    if (!hop->in) {
        device_launch(device, kernel, &args.launch, &options);
        return;
    }
    options.variant =
        1 + !!hop->sums + 2 * !!hop->x + 4 * !!hop->addend + 8 * (int)hop->term + 32 * dirac->two_rows;
    run_with_halos(
        hopper, &args,
        (struct stencil_pass){kernel, .arguments = &args.launch, .options = options, .parity = hop->parity});
}

void hop_whole_operator(struct hopper *hopper, struct field out[2], const struct field in[2], bool adjoint,
                        struct sums *sums, const struct columns *columns)
{
    for (int parity = 0; parity < 2; parity++)
        hop_apply(hopper,
                  &(struct hop){parity, &out[parity], &in[!parity], .x = &in[parity], .term = TERM_ON_X,
                                .negated = true, .adjoint = adjoint, .sums = sums},
                  columns);
}
