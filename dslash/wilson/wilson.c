#include "dslash/wilson/wilson.h"

#include "dslash/wilson/copies.h"
#include "dslash/wilson/hop.h"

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

/* |M| is at most the sum of the norms of its terms (dslash/wilson/action.h), on links in SU(3). */
static double norm_bound_of(const struct action *action)
{
    double bound =
        fabs(action->mass) + fabs(action->twist) + (action->open_time ? fabs(action->edge_shift) : 0);
    for (int mu = 0; mu < 4; mu++) {
        bound += 2 * action->hopping[mu];
        for (int nu = mu + 1; nu < 4; nu++)
            bound += fabs(action->clover[mu][nu]) / 2;
    }
    return bound;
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
