#include "dslash/wilson/wilson.h"

#include "dslash/wilson/copies.h"
#include "dslash/wilson/hop.h"

/* Of |C / d|. Physics has about 2 as its bound. */
#define TYPICAL_EXPONENT 2.0
#define LARGEST_EXPONENT 30.0

/* gamma5 = diag(1, 1, -1, -1) */
static void multiply_by_gamma5(struct field *out, const struct field *in, const struct columns *columns)
{
    field_combine(&(struct combination){.out = out, .x = in, .negates_second_half = true}, columns);
}

static const struct fermion_ops ops = {.hopper = wilson_hopper,
                                       .hop = wilson_hop,
                                       .narrow = wilson_narrow,
                                       .on_blocks = wilson_on_blocks,
                                       .one_direction = wilson_one_direction,
                                       .stand_in = wilson_stand_in,
                                       .gamma5 = multiply_by_gamma5};

/* The most that |C| can be on links in SU(3), where |F| <= 1. */
static double clover_bound_of(const struct action *action)
{
    double bound = 0;
    for (int mu = 0; mu < 4; mu++) {
        for (int nu = mu + 1; nu < 4; nu++) {
            const double sides = action->hopping_in_links ? action->hopping[mu] * action->hopping[nu] : 1;
            bound += fabs(action->clover[mu][nu]) * sides * sides / 2;
        }
    }
    return bound;
}

static double exponent_bound_of(const struct action *action)
{
    return clover_bound_of(action) / fabs(action_diagonal(action));
}

/* |M| is at most the sum of the norms of its terms (dslash/wilson/action.h), on links in SU(3). */
static double norm_bound_of(const struct action *action)
{
    double bound =
        fabs(action->mass) + fabs(action->twist) + (action->open_time ? fabs(action->edge_shift) : 0);
    for (int mu = 0; mu < 4; mu++)
        bound += 2 * action->hopping[mu];
    if (!action->is_exponential)
        return bound + clover_bound_of(action);
    /* No field comes near the bound on C, which an exponential would magnify. */
    return bound + fabs(action_diagonal(action)) * expm1(fmin(exponent_bound_of(action), TYPICAL_EXPONENT));
}

static void check_exponential(const struct action *action, const struct given_site_term *given,
                              struct status *status)
{
    if (given)
        status_fail(status, BAD_INPUT, "a given site term cannot be exponential: give its exponential");
    if (!(exponent_bound_of(action) <= LARGEST_EXPONENT))
        status_fail(status, BAD_INPUT,
                    "the exponential clover term overflows at mass %g, as it divides csw by the diagonal %g",
                    action->mass, action_diagonal(action));
}

static bool has_clover_coefficient(const struct action *action)
{
    for (int mu = 0; mu < 4; mu++)
        for (int nu = mu + 1; nu < 4; nu++)
            if (action->clover[mu][nu] != 0)
                return true;
    return false;
}

const struct fermion *wilson_create(struct pool *pool, struct domain *domain, const struct layout *layout,
                                    const struct gauge *gauge, const struct action *action,
                                    const struct given_site_term *given)
{
    if (action->is_exponential)
        check_exponential(action, given, domain->status);
    struct wilson *wilson = pool_take_object(pool, sizeof *wilson, NULL);
    if (comm_agree(&domain->comm) || !wilson)
        return NULL;
    *wilson = (struct wilson){.fermion = {.ops = &ops,
                                          .domain = domain,
                                          .space = spinor_space(layout),
                                          .precision = DOUBLE,
                                          .norm_bound = norm_bound_of(action),
                                          .diagonal = action_diagonal(action),
                                          .longest_step = 1,
                                          .is_gamma5_hermitian = action->twist == 0,
                                          .has_open_time = action->open_time},
                              .action = *action,
                              .has_clover = given || action->open_time || has_clover_coefficient(action)};
    return wilson_set_up(wilson, pool, gauge, given) ? NULL : &wilson->fermion;
}
