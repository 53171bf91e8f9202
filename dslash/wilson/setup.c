#include "dslash/wilson/setup.h"

#include "dslash/wilson/setup_kernels.h"
#include "lib/device/scalars.h"

DOUBLE_KERNEL_DIRECTORY(setup_directory, setup_kernels);

/* The sums of the clover term stand behind those of the links. */
enum { FIRST_CLOVER_SUM = SUM_NOT_FINITE + 1 };

/* hopping exp(i phase) / 2 */
static dcomplex link_factor(const struct action *action, int mu)
{
    const double hopping = action->hopping_in_links ? 1 : action->hopping[mu];
    return dscale(hopping / 2, dcomplex_of(cos(action->phase[mu]), sin(action->phase[mu])));
}

static void *where_kernels_reach(const struct given_site_term *given, struct pool *scratch)
{
    void *array = (void *)given->array;
    return given->layout.on_gpu ? array : pool_mirror(scratch, array, plain_span(&given->layout));
}

static void run_setup(struct wilson *wilson, const struct gauge *gauge, const struct given_site_term *given,
                      const struct scalars *sums)
{
    const struct scalars clover_sums = scalars_part(*sums, FIRST_CLOVER_SUM, 1);
    const struct setup_kernels *kernels = setup_directory[wilson->fermion.domain->device.target];
    const struct columns directions = first_columns(DIRECTIONS), chiralities = first_columns(2),
                         one = first_columns(1);
    struct pool scratch = {.device = &wilson->fermion.domain->device};
    struct setup_args args = {
        .gauge = *gauge, .geometry = wilson->fermion.domain->geometry, .action = wilson->action};
    if (given) {
        args.site_term_layout = given->layout;
        args.site_term = where_kernels_reach(given, &scratch);
    }
    for (int mu = 0; mu < 4; mu++)
        args.link_factor[mu] = link_factor(&wilson->action, mu);
    for (int parity = 0; parity < 2; parity++) {
        args.site = layout_stencil(wilson->fermion.space.layout, DOUBLE)->site[parity];
        args.parity = parity;
        args.links = view_of(&wilson->links, parity);
        args.blocks = view_of(&wilson->blocks, parity);
        args.inverse_blocks = view_of(&wilson->inverse_blocks, parity);
        field_launch(&wilson->links, &kernels->links, &args.launch, &directions, sums);
        if (wilson->has_clover) {
            field_launch(&wilson->blocks, &kernels->clover, &args.launch, &one, NULL);
            if (wilson->action.is_exponential)
                field_launch(&wilson->blocks, &kernels->exponentiate, &args.launch, &chiralities, NULL);
            field_launch(&wilson->blocks, &kernels->invert_clover, &args.launch, &chiralities, &clover_sums);
        }
    }
    pool_release(&scratch);
}

/* The sum of one place over all columns. */
static double total_of(const struct sums *sums, int index)
{
    double total = 0;
    for (int column = 0; column < MAX_COLUMNS; column++)
        total += sums->of[column][index];
    return total;
}

static int refuse_faults(const struct wilson *wilson, bool is_given, const struct sums *sums)
{
    struct status *status = wilson->fermion.domain->status;
    const double unusable_links = total_of(sums, SUM_NOT_FINITE) / 2; /* both ends store a link */
    if (unusable_links > 0)
        return status_fail(status, BAD_INPUT, "%.0f of the links hold NaN or infinity", unusable_links);

    const bool is_singular = wilson->has_clover
                                 ? total_of(sums, FIRST_CLOVER_SUM + SUM_SINGULAR) > 0
                                 : hypot(wilson->fermion.diagonal, wilson->action.twist) < 1e-15;
    if (is_singular && is_given)
        return status_fail(status, BAD_INPUT, "the given site term is singular, or holds NaN");
    if (is_singular)
        return status_fail(status, BAD_INPUT,
                           "the site term is singular at mass %g, so there is no even-odd operator",
                           wilson->action.mass);
    return SUCCESS;
}

int wilson_set_up(struct wilson *wilson, struct pool *pool, const struct gauge *gauge,
                  const struct given_site_term *given)
{
    struct domain *domain = wilson->fermion.domain;
    wilson_allocate(wilson, pool);

    struct sums sums;
    device_mark(&domain->device, "operator set-up");
    tenants_await_turn(&domain->tenants);
    run_setup(wilson, gauge, given, domain_begin_sum(domain));
    tenants_pass_turn(&domain->tenants);
    device_mark(&domain->device, NULL);
    if (domain_sum(domain, &sums) || refuse_faults(wilson, given, &sums) ||
        fermion_find_joints(&wilson->fermion, pool, gauge, wilson->action.boundary))
        return domain->status->code;

    /* A dry run has seen no links, and reckons with what takes more: whole ones in a lower precision, and in
     * double a copy of two rows, where whole ones would be shared. */
    if (domain->device.dry) {
        wilson->two_rows_suffice[DOUBLE] = true;
        return SUCCESS;
    }
    wilson->two_rows_suffice[DOUBLE] = total_of(&sums, SUM_INEXACT_IN_DOUBLE) == 0;
    wilson->two_rows_suffice[SINGLE] = total_of(&sums, SUM_INEXACT_IN_SINGLE) == 0;
    wilson->two_rows_suffice[HALF] = wilson->two_rows_suffice[SINGLE];
    return SUCCESS;
}
