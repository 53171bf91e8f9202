#include "dslash/mobius/hop.h"

#include "dslash/mobius/hop_kernels.h"
#include "dslash/mobius/stored.h"
#include "dslash/wilson/hop.h"
#include "dslash/wilson/stored.h"

#include <assert.h>

KERNEL_DIRECTORY(directory, mobius_kernels);
HALF_KERNEL_DIRECTORY(integer_directory, mobius_integer_kernels);

/* For each spinor: a multiply-add of each number in the first pass, and five operations in the second. */
enum { FIFTH_MATRIX_FLOPS = 7 * 2 * SPINOR };

struct hopper *mobius_hopper(const struct fermion *fermion, struct pool *pool, int max_columns)
{
    const int words = fermion->space.site_records * record_words(fermion->precision, HALF_SPINOR);
    const int halo_columns = device_is_gpu(pool->device) ? max_columns : 1; /* see mobius_hop */
    struct hopper *hopper = hopper_with_halo(pool, fermion, words, halo_columns);
    if (hopper)
        hopper->sum = fermion_field(pool, fermion, ODD_SITES, max_columns);
    return hopper;
}

/* ---- The matrices of the fifth dimension. All are functions of S, so they commute. ---- */

/* constant + slope S */
struct polynomial {
    double constant, slope;
};

static const struct polynomial one = {.constant = 1};

static struct polynomial b_of(const struct mobius *mobius)
{
    return (struct polynomial){.constant = mobius->action.walls.b, .slope = mobius->action.walls.c};
}

static struct polynomial a_of(const struct mobius *mobius)
{
    const struct polynomial b = b_of(mobius);
    const double d = mobius->wilson->diagonal;
    return (struct polynomial){.constant = d * b.constant + 1, .slope = d * b.slope - 1};
}

static struct fifth_matrix quotient(const struct mobius *mobius, struct polynomial above,
                                    struct polynomial below)
{
    const double mass = mobius->action.wilson.mass, ratio = -below.slope / below.constant;
    return (struct fifth_matrix){.is_other_than_one =
                                     above.constant != below.constant || above.slope != below.slope,
                                 .constant = above.constant / below.constant,
                                 .slope = above.slope / below.constant,
                                 .ratio = ratio,
                                 .wrap = -mass / (1 + mass * pow(ratio, mobius->action.walls.slices))};
}

/* The kernel forms on_sum (K_W in + addend - on_x x). In a folded hop K is K_W, and in an adjoint one it is
 * B^+ K_W^+. Else the caller has applied B to `in`. */
static void choose_matrices(struct mobius_args *args, const struct mobius *mobius, const struct hop *hop)
{
    const struct polynomial a = a_of(mobius), b = b_of(mobius);
    const bool ends_with_b = hop->in && hop->adjoint && !hop->is_folded;
    const struct polynomial divisor_of_a = hop->is_folded || ends_with_b ? b : one;
    if (hop->term == TERM_ON_X)
        args->on_x = quotient(mobius, a, divisor_of_a);
    if (hop->term == INVERSE_ON_SUM)
        args->on_sum = quotient(mobius, divisor_of_a, a);
    else if (hop->term == UNFOLD_SUM)
        args->on_sum = quotient(mobius, one, b);
    else if (ends_with_b)
        args->on_sum = quotient(mobius, b, one);
}

/* ---- Launches ---- */

static int blocks_for(int sites, int slices, int block_threads)
{
    const int sites_of_block = block_threads / slices;
    return (sites + sites_of_block - 1) / sites_of_block;
}

/* Less than half of a block's threads are idle. */
int mobius_most_items(int stencil_items, int slices)
{
    return 2 * stencil_items * slices + MOBIUS_BLOCK_THREADS(false);
}

static void choose_items(struct launch *launch, int first, int end)
{
    struct mobius_args *args = (struct mobius_args *)launch;
    args->first_site = first;
    args->end_site = end;
    launch->first = args->block_threads ? 0 : first;
    launch->count = args->block_threads
                        ? blocks_for(end - first, args->slices, args->block_threads) * args->block_threads
                        : end - first;
}

static struct mobius_args arguments_of(const struct mobius *mobius, const struct hop *hop,
                                       const struct columns *columns)
{
    const struct fermion *fermion = &mobius->fermion;
    struct mobius_args args = {.hop = wilson_arguments(mobius->wilson, hop, columns),
                               .slices = mobius->action.walls.slices};
    if (device_is_gpu(&fermion->domain->device))
        args.block_threads = MOBIUS_BLOCK_THREADS(fermion->precision == DOUBLE);
    return args;
}

static void count_work(const struct mobius *mobius, const struct hop *hop, const struct mobius_args *args,
                       const struct columns *columns)
{
    const struct field *model = hop->out ? hop->out : hop->x;
    const int number_flops =
        (hop->addend ? 2 : 0) + (hop->x ? 2 : 0) + (hop->sums ? 4 : 0) + (hop->probe ? 16 : 0);
    const int matrices = args->on_x.is_other_than_one + args->on_sum.is_other_than_one;
    const int flops = (hop->in ? HOP_FLOPS : 0) + matrices * FIFTH_MATRIX_FLOPS + SPINOR * number_flops;
    const double link_bytes = hop->in ? DIRECTIONS * column_bytes(&wilson_of(mobius->wilson)->links) : 0;
    field_count_work(model, columns, flops,
                     column_bytes(hop->out) + column_bytes(hop->in) + column_bytes(hop->addend) +
                         column_bytes(hop->x) + column_bytes(hop->probe) + link_bytes / columns->count);
    if (hop->in)
        mobius->fermion.domain->device.done.hopped_sites +=
            (int64_t)columns->count * model->space.layout->geometry.volume;
}

/* The fastest for a hop that has an `in`. */
static struct hop_pair kernels_for(const struct mobius *mobius, const struct mobius_kernels *kernels)
{
    const struct wilson *wilson = wilson_of(mobius->wilson);
    if (kernels->lean.interior.entry && wilson->two_rows)
        return kernels->lean;
    const struct kernel general = wilson_multiplies_pairs(wilson)
                                      ? integer_directory[mobius->fermion.domain->device.target]->hop
                                      : kernels->hop;
    return (struct hop_pair){.interior = general, .boundary = general};
}

static void run(struct hopper *hopper, struct mobius_args *args, const struct hop *hop,
                const struct columns *columns)
{
    const struct mobius *mobius = mobius_of(hopper->fermion);
    struct device *device = &hopper->fermion->domain->device;
    const struct mobius_kernels *kernels = directory[hopper->fermion->precision][device->target];
    const struct launch_options options = {
        .precision = hopper->fermion->precision, .block_items = args->block_threads, .sums = hop->sums};
    count_work(mobius, hop, args, columns);

    /* A site's slices are stored in one burst after a matrix, and so need their lines in the cache. */
    args->hop.streaming &= !(hop->in && args->on_sum.is_other_than_one);
    if (!hop->in) {
        choose_items(&args->hop.launch, 0, args->hop.items);
        device_launch(device, &kernels->hop, &args->hop.launch, &options);
        return;
    }
    const struct hop_pair chosen = kernels_for(mobius, kernels);
    const struct stencil_pass pass = {.kernel = &chosen.boundary,
                                      .interior_kernel = &chosen.interior,
                                      .options = options,
                                      .parity = hop->parity,
                                      .pack_items_per_site = args->slices,
                                      .choose_items = choose_items};
    wilson_run_with_halos(mobius->wilson, &hopper->halo, &args->hop, pass);
}

/* Returns B in, on the parity that the hop reads. */
static struct field multiply_by_b(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    const struct mobius *mobius = mobius_of(hopper->fermion);
    struct field product = hopper->sum;
    product.space.sites = ALL_SITES;
    product.part[EVEN] = product.part[ODD];
    const struct hop pass = {.parity = !hop->parity, .out = &product, .addend = hop->in};
    struct mobius_args args = arguments_of(mobius, &pass, columns);
    args.on_sum = quotient(mobius, b_of(mobius), one);
    run(hopper, &args, &pass, columns);
    return product;
}

static void hop_columns(struct hopper *hopper, struct hop hop, const struct columns *columns)
{
    const struct mobius *mobius = mobius_of(hopper->fermion);
    const bool has_b = quotient(mobius, b_of(mobius), one).is_other_than_one;
    struct field mixed;
    assert(!(hop.adjoint && hop.in && hop.addend));
    if (has_b && hop.in && !hop.adjoint && !hop.is_folded) {
        mixed = multiply_by_b(hopper, &hop, columns);
        hop.in = &mixed;
    }
    struct mobius_args args = arguments_of(mobius, &hop, columns);
    choose_matrices(&args, mobius, &hop);
    run(hopper, &args, &hop, columns);
}

/* A CPU takes one column at a time. The slices share the links already, and more would not fit its caches. */
void mobius_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns)
{
    if (device_is_gpu(&hopper->fermion->domain->device)) {
        hop_columns(hopper, *hop, columns);
        return;
    }
    FOR_EACH_COLUMN(c, columns)
        hop_columns(hopper, *hop, &(struct columns){.count = 1, .index = {(unsigned char)c}});
}
