#include "solvers/multigrid/hierarchy.h"

#include "solvers/multigrid/galerkin.h"

/* The most iterations on the last level and on a middle one, and the sweeps that smooth a middle one. */
enum { LAST_ITERATIONS = 3 * MAX_GMRES_LENGTH, MIDDLE_ITERATIONS = 8, MIDDLE_SWEEPS = 3 };

static void create_coarse_level(struct level *level, struct pool *pool, struct domain *domain,
                                struct space space, int max_columns)
{
    const bool is_last = !level->aggregates;
    level->sweeps = MIDDLE_SWEEPS;
    level->coarse = coarse_create(pool, domain, space, level->plan->precision);
    if (!level->coarse)
        return;
    const struct fermion *fermion = &level->coarse->fermion;
    level->schur = schur_of(pool, fermion, is_last ? SYMMETRIC : ASYMMETRIC, ODD, max_columns);
    if (!level->schur)
        return;

    const struct preconditioner cycle = {.apply = is_last ? NULL : level_cycle, .self = level};
    gmres_create(&level->gmres, pool, &level->schur->linear, cycle,
                 is_last ? MAX_GMRES_LENGTH : MIDDLE_ITERATIONS, max_columns);
    level->b = fermion_field(pool, fermion, ALL_SITES, max_columns);
    level->x = fermion_field(pool, fermion, ALL_SITES, max_columns);
    level->odd_source = fermion_field(pool, fermion, ODD_SITES, max_columns);
}

struct hierarchy *hierarchy_of(struct pool *pool, struct schur *finest, const struct multigrid_plan *plan,
                               const struct aggregates *aggregates, int max_columns)
{
    struct hierarchy *hierarchy = pool_take_object(pool, sizeof *hierarchy, NULL);
    if (!hierarchy)
        return NULL;
    struct level *levels = hierarchy->levels;
    levels[0] =
        (struct level){.plan = plan, .schur = finest, .aggregates = &aggregates[0], .sweeps = plan->sweeps};
    for (int n = 1; n < plan->levels; n++) {
        levels[n] = (struct level){.plan = plan, .aggregates = n + 1 < plan->levels ? &aggregates[n] : NULL};
        create_coarse_level(&levels[n], pool, finest->linear.domain, aggregates[n - 1].space, max_columns);
    }
    if (plan->smoother == SMOOTHER_SCHWARZ)
        levels[0].schwarz = schwarz_of(pool, finest, &plan->schwarz, max_columns);
    return pool->device->status->code ? NULL : hierarchy;
}

struct setup_room hierarchy_room(const struct hierarchy *hierarchy, struct pool *pool)
{
    struct setup_room room = {0};
    for (int n = 0; hierarchy && hierarchy->levels[n].aggregates; n++)
        room.of[n] = fermion_field(pool, hierarchy->levels[n].schur->hopper->fermion, ALL_SITES, MAX_COLUMNS);
    return room;
}

int hierarchy_coarsen(struct hierarchy *hierarchy, const struct setup_room *room)
{
    struct level *levels = hierarchy->levels;
    int code = SUCCESS;
    for (int n = 0; levels[n].aggregates && !code; n++)
        code = galerkin_product(levels[n + 1].coarse, levels[n].schur->hopper->fermion, levels[n].aggregates,
                                &room->of[n]);
    return code;
}

/* x = M^-1 b, to the plan's tolerance. A failure shows in the finest level's next global sum. */
static void solve_coarse(struct level *level, const struct columns *columns)
{
    struct hopper *hopper = level->schur->hopper;
    struct field *x = &level->x, x_odd = field_on(x, ODD_SITES);
    const struct field *b = &level->b;

    /* odd_source = b_odd + K A^-1 b_even, and for the symmetric form A^-1 times that */
    const enum site_term term = level->schur->form == SYMMETRIC ? INVERSE_ON_SUM : NO_SITE_TERM;
    hop_apply(hopper, &(struct hop){.parity = EVEN, .out = x, .addend = b, .term = INVERSE_ON_SUM}, columns);
    hop_apply(hopper,
              &(struct hop){.parity = ODD, .out = &level->odd_source, .in = x, .addend = b, .term = term},
              columns);

    const struct inner_goal goal = {.reduction = level->plan->coarse_tolerance,
                                    .iterations = level->aggregates ? MIDDLE_ITERATIONS : LAST_ITERATIONS};
    gmres_solve(&level->gmres, &x_odd, &level->odd_source, goal, columns);

    /* x_even = A^-1 (K x_odd + b_even) */
    hop_apply(hopper, &(struct hop){.parity = EVEN, .out = x, .in = x, .addend = b, .term = INVERSE_ON_SUM},
              columns);
}

void level_cycle(void *level, struct field *z, const struct field *r, const struct columns *columns)
{
    struct level *own = level, *next = own + 1;
    struct device *device = field_device(r);
    if (device->dry)
        return;
    device_mark(device, "coarse correction");
    restrict_field(own->aggregates, &next->b, r, WHOLE_AGGREGATE, columns);
    solve_coarse(next, columns);
    prolong_field(own->aggregates, z, &next->x, columns);
    device_mark(device, NULL);

    if (own->schwarz) {
        schwarz_apply(own->schwarz, z, true, r, columns);
        return;
    }
    for (int sweep = 0; sweep < own->sweeps; sweep++)
        schur_relax(own->schur, z, z, r, columns);
}
