#include "dslash/mobius/mobius.h"

#include "dslash/mobius/hop.h"
#include "dslash/mobius/stored.h"
#include "dslash/wilson/wilson.h"

#include <limits.h>

/* These are far wider than physics needs. They keep a slip from overflowing the inner iteration's numbers. */
#define LEAST_MASS (-0.5)
#define LARGEST_COEFFICIENT 100.0

static struct action wilson_action_of(const struct mobius_action *action)
{
    struct action wilson = action->wilson;
    wilson.mass = -action->walls.m5;
    return wilson;
}

/* With d > 0 and b >= |c|, the series of A^-1 and of B^-1 in S do not grow. */
int mobius_check(const struct mobius_action *action, struct status *status)
{
    const struct walls *walls = &action->walls;
    const struct action wilson = wilson_action_of(action);
    const double mass = action->wilson.mass, m5_limit = action_diagonal(&wilson) + walls->m5;
    if (walls->slices < LEAST_SLICES || walls->slices > MAX_SLICES || walls->slices % 2)
        status_fail(status, BAD_INPUT, "Ls is %d, but must be an even number from %d to %d", walls->slices,
                    LEAST_SLICES, MAX_SLICES);
    if (!(walls->m5 > 0 && walls->m5 < m5_limit))
        status_fail(status, BAD_INPUT, "M5 is %g, but must lie between 0 and %g; it is usually near 1.8",
                    walls->m5, m5_limit);
    if (!(walls->b >= 1 / LARGEST_COEFFICIENT && walls->b <= LARGEST_COEFFICIENT &&
          fabs(walls->c) <= walls->b))
        status_fail(status, BAD_INPUT,
                    "b is %g and c is %g, but b must be from %g to %g, and no less than |c|", walls->b,
                    walls->c, 1 / LARGEST_COEFFICIENT, LARGEST_COEFFICIENT);
    if (!(mass >= LEAST_MASS && mass <= LARGEST_COEFFICIENT))
        status_fail(status, BAD_INPUT, "the mass is %g, but domain-wall quarks need one from %g to %g", mass,
                    LEAST_MASS, LARGEST_COEFFICIENT);
    return status->code;
}

static const struct fermion *narrow(const struct fermion *exact, struct pool *pool, enum precision precision,
                                    bool compress);

static const struct fermion_ops ops = {.hopper = mobius_hopper, .hop = mobius_hop, .narrow = narrow};

/* NULL after any failure. */
static const struct fermion *built_on(const struct fermion *wilson, struct pool *pool,
                                      const struct mobius_action *action)
{
    struct mobius *mobius = pool_take_object(pool, sizeof *mobius, NULL);
    if (!mobius)
        return NULL;
    const struct walls *walls = &action->walls;
    const double norm_of_s = fmax(1, fabs(action->wilson.mass)),
                 norm_of_b = walls->b + fabs(walls->c) * norm_of_s;
    double norm_of_wilson = wilson->diagonal;
    for (int mu = 0; mu < 4; mu++)
        norm_of_wilson += action->wilson.hopping[mu];

    *mobius = (struct mobius){.fermion = *wilson, .action = *action, .wilson = wilson};
    struct fermion *fermion = &mobius->fermion;
    fermion->ops = &ops;
    fermion->space.site_records = walls->slices;
    fermion->takes_only_cg = fermion->can_be_folded = true;
    fermion->norm_bound = norm_of_wilson * norm_of_b + 1 + norm_of_s;
    fermion->diagonal = 1 + walls->b * wilson->diagonal;
    fermion->is_gamma5_hermitian = false;
    return fermion;
}

static const struct fermion *narrow(const struct fermion *exact, struct pool *pool, enum precision precision,
                                    bool compress)
{
    const struct mobius *mobius = mobius_of(exact);
    return built_on(fermion_narrow(pool, mobius->wilson, precision, compress), pool, &mobius->action);
}

const struct fermion *mobius_create(struct pool *pool, struct domain *domain, const struct layout *layout,
                                    const struct gauge *gauge, const struct mobius_action *action)
{
    const int items = layout_stencil(layout, DOUBLE)->items;
    if (!mobius_check(action, domain->status) && items > INT_MAX / (2 * action->walls.slices))
        status_fail(domain->status, BAD_INPUT, "a rank has too many five-dimensional sites: use more ranks");
    if (!domain->status->code)
        device_allow_sums_over(&domain->device, mobius_most_items(items, action->walls.slices));
    const struct action wilson = wilson_action_of(action);
    const struct fermion *fermion =
        built_on(wilson_create(pool, domain, layout, gauge, &wilson, NULL), pool, action);
    return comm_agree(&domain->comm) ? NULL : fermion;
}

const struct fermion *mobius_with_mass(struct pool *pool, const struct fermion *model, double mass)
{
    struct mobius_action action = mobius_of(model)->action;
    action.wilson.mass = mass;
    mobius_check(&action, model->domain->status);
    return built_on(mobius_of(model)->wilson, pool, &action);
}

const struct mobius_action *mobius_action_of(const struct fermion *fermion)
{
    return &mobius_of(fermion)->action;
}

const struct fermion *mobius_wilson_operator(const struct fermion *fermion)
{
    return mobius_of(fermion)->wilson;
}
