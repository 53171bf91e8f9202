#include "dslash/wilson/hop.h"

#include "dslash/wilson/projectors.h"
#include "dslash/wilson/stored.h"

HALF_KERNEL_DIRECTORY(integer_directory, integer_hop_kernels);

/* Faces travel spin-projected. */
struct hopper *wilson_hopper(const struct fermion *fermion, struct pool *pool, int max_columns)
{
    return hopper_with_halo(pool, fermion, record_words(fermion->precision, HALF_SPINOR), max_columns);
}

/* Writes the hop's site term as a product of commuting factors, and returns their number:
 *
 *   A = H + i t gamma5,   A^-1 = (H - i t gamma5) (H^2 + t^2)^-1 */
static int list_site_factors(struct site_factor *factors, const struct wilson *wilson, const struct hop *hop)
{
    const double diagonal = wilson->fermion.diagonal;
    const double twist = hop->adjoint ? -wilson->action.twist : wilson->action.twist;
    const struct view blocks = view_of(&wilson->blocks, hop->parity);
    if (hop->term == NO_SITE_TERM)
        return 0;
    if (hop->term == TERM_ON_X) {
        factors[0] = (struct site_factor){.blocks = blocks, .diagonal = diagonal, .twist = twist};
        return 1;
    }
    if (!wilson->has_clover) { /* H is a number */
        const double square = diagonal * diagonal + twist * twist;
        factors[0] = (struct site_factor){.diagonal = diagonal / square, .twist = -twist / square};
        return 1;
    }
    int count = 0;
    if (twist != 0)
        factors[count++] = (struct site_factor){.blocks = blocks, .twist = -twist};
    factors[count++] = (struct site_factor){.blocks = view_of(&wilson->inverse_blocks, hop->parity)};
    return count;
}

struct hop_args wilson_arguments(const struct fermion *fermion, const struct hop *hop,
                                 const struct columns *columns)
{
    const struct wilson *wilson = wilson_of(fermion);
    const struct stencil *stencil = layout_stencil(fermion->space.layout, fermion->precision);
    struct hop_args args = {.launch = {.count = stencil->items, .columns = *columns},
                            .out = view_of(hop->out, hop->parity),
                            .in = view_of(hop->in, !hop->parity),
                            .addend = view_of(hop->addend, hop->parity),
                            .x = view_of(hop->x, hop->parity),
                            .probe = view_of(hop->probe, hop->parity),
                            .links = wilson_links(wilson, hop->parity),
                            .items = stencil->items,
                            .neighbour = stencil->neighbour[hop->parity],
                            .fresh = stencil->fresh[hop->parity],
                            .orders = &stencil->orders,
                            .adjoint = hop->adjoint,
                            .factors_on_x = hop->term == TERM_ON_X,
                            .negated = hop->negated};
    const bool is_in_place = args.out.data == args.addend.data || args.out.data == args.x.data;
    args.streaming = !is_in_place && outgrows_caches(hop->out, columns);
    return args;
}

static struct hop_args arguments_of(const struct hopper *hopper, const struct hop *hop,
                                    const struct columns *columns)
{
    struct hop_args args = wilson_arguments(hopper->fermion, hop, columns);
    args.factors = list_site_factors(args.factor, wilson_of(hopper->fermion), hop);
    return args;
}

/* Matrices are read once for all columns. */
static void count_work(const struct wilson *wilson, const struct hop *hop, int directions, int factors,
                       const struct columns *columns)
{
    const int number_flops =
        (hop->addend ? 2 : 0) + (hop->x ? 2 : 0) + (hop->sums ? 4 : 0) + (hop->probe ? 16 : 0);
    const int flops = HOP_FLOPS * directions / DIRECTIONS + SPINOR * number_flops +
                      factors * (wilson->has_clover ? CLOVER_FLOPS : 2 * SPINOR);
    const double shared_bytes = column_bytes(hop->probe) + directions * column_bytes(&wilson->links) +
                                factors * 2 * column_bytes(&wilson->blocks);
    const double own_bytes =
        column_bytes(hop->out) + column_bytes(hop->in) + column_bytes(hop->addend) + column_bytes(hop->x);
    field_count_work(&wilson->links, columns, flops, own_bytes + shared_bytes / columns->count);
}

/* A number for each set of the kernel's run-time branches: see struct launch_options. */
static int variant_of(const struct wilson *wilson, const struct hop *hop)
{
    enum { HAS_SUMS = 1, HAS_X = 2, HAS_ADDEND = 4, INVERTS = 8, MULTIPLIES_X = 16, HAS_TWO_ROWS = 32 };
    const int branches = (hop->sums ? HAS_SUMS : 0) | (hop->x ? HAS_X : 0) | (hop->addend ? HAS_ADDEND : 0) |
                         (hop->term == INVERSE_ON_SUM ? INVERTS : 0) |
                         (hop->term == TERM_ON_X ? MULTIPLIES_X : 0) | (wilson->two_rows ? HAS_TWO_ROWS : 0);
    return 1 + branches;
}

static bool is_plain(const struct wilson *wilson, const struct hop *hop)
{
    const bool has_more = hop->addend || hop->x || hop->negated || hop->sums;
    const bool inverts_clover =
        hop->term == INVERSE_ON_SUM && wilson->has_clover && wilson->action.twist == 0;
    return hop->out && inverts_clover && !has_more;
}

/* The fastest kernels for a hop that has an `in`. The special ones may round differently from the general
 * one, so the batch's width must have no say in choosing them. */
static struct hop_pair kernels_for(const struct wilson *wilson, const struct hop *hop, struct kernel general)
{
    const struct hop_kernels *kernels = wilson_kernels(wilson);
    const struct hop_pair special = is_plain(wilson, hop) ? kernels->plain : kernels->fused;
    if (special.interior.entry && wilson->two_rows)
        return special;
    if (wilson_multiplies_pairs(wilson))
        general = integer_directory[wilson->fermion.domain->device.target]->hop;
    return (struct hop_pair){.interior = general, .boundary = general};
}

static void list_legs(struct hop_args *args, const struct wilson *wilson, int parity)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const struct field link = field_from_column(&wilson->links, direction);
        args->legs[projector_of(direction, args->adjoint)] =
            (struct leg){.neighbour = args->neighbour + (size_t)direction * args->items,
                         .link = view_of(&link, parity).data,
                         .ghosts = args->ghosts[direction]};
    }
}

void wilson_run_with_halos(const struct fermion *fermion, struct halo *halo, struct hop_args *args,
                           struct stencil_pass pass)
{
    const struct wilson *wilson = wilson_of(fermion);
    const struct stencil *stencil = halo->stencil;
    struct pack_args pack = {.in = args->in,
                             .face_source = stencil->face_source[pass.parity],
                             .orders = &stencil->orders,
                             .adjoint = args->adjoint,
                             .records = pass.pack_items_per_site};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        args->ghosts[direction] = halo_ghosts(halo, direction, args->launch.columns.count);
        pack.faces[direction] = halo_packed(halo, direction, args->launch.columns.count);
        args->ghosts[direction].items *= pack.records;
        pack.faces[direction].items *= pack.records;
        pack.face_first[direction + 1] = stencil->face_first[direction + 1];
    }
    if (device_is_gpu(&fermion->domain->device))
        list_legs(args, wilson, pass.parity);
    pass.pack = &wilson_kernels(wilson)->pack;
    pass.arguments = &args->launch;
    pass.pack_arguments = &pack.launch;
    halo_run(halo, &pass);
}

static void run_with_halos(struct hopper *hopper, struct hop_pair kernels, struct hop_args *args,
                           const struct hop *hop)
{
    const struct fermion *fermion = hopper->fermion;
    const struct stencil_pass pass = {.kernel = &kernels.boundary,
                                      .interior_kernel = &kernels.interior,
                                      .options = {.precision = fermion->precision,
                                                  .variant = variant_of(wilson_of(fermion), hop),
                                                  .sums = hop->sums},
                                      .parity = hop->parity,
                                      .items_per_site = 1,
                                      .pack_items_per_site = 1};
    wilson_run_with_halos(fermion, &hopper->halo, args, pass);
}

void wilson_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    const struct wilson *wilson = wilson_of(hopper->fermion);
    const struct hop_kernels *kernels = wilson_kernels(wilson);
    const struct kernel *general = columns->count > 1 ? &kernels->hop_batch : &kernels->hop;
    struct device *device = &wilson->fermion.domain->device;
    struct hop_args args = arguments_of(hopper, hop, columns);
    count_work(wilson, hop, hop->in ? DIRECTIONS : 0, args.factors, columns);
    if (hop->in) {
        device->done.hopped_sites += (int64_t)columns->count * wilson->fermion.space.layout->geometry.volume;
        run_with_halos(hopper, kernels_for(wilson, hop, *general), &args, hop);
    } else {
        device_launch(device, general, &args.launch,
                      &(struct launch_options){.precision = wilson->fermion.precision, .sums = hop->sums});
    }
}

void wilson_one_direction(struct hopper *hopper, const struct hop *hop, int direction,
                          const struct columns *columns)
{
    const struct wilson *wilson = wilson_of(hopper->fermion);
    struct hop_args args = arguments_of(hopper, hop, columns);
    args.direction = direction;
    args.needed = hop->needed;
    count_work(wilson, hop, 1, 0, columns);
    const struct kernel kernel = wilson_kernels(wilson)->one_direction;
    run_with_halos(hopper, (struct hop_pair){.interior = kernel, .boundary = kernel}, &args, hop);
}
