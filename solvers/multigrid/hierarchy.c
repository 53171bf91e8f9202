#include "solvers/multigrid/hierarchy.h"

#include "solvers/multigrid/galerkin.h"

/* The iterations that a level may take, and those between its restarts. */
enum { LAST_ITERATIONS = 3 * MAX_GMRES_LENGTH, MIDDLE_ITERATIONS = 8, MIDDLE_SWEEPS = 3 };

static void create_coarse_level(struct level *level, struct pool *pool, struct domain *domain,
                                const struct aggregates *above, bool last, int max_columns)
{
    coarse_create(&level->dirac, domain, &above->layout, above->spinors, level->plan->precision);
    level->schur = &level->own_schur;
    schur_create(level->schur, pool, &level->dirac, ODD, last ? SYMMETRIC : ASYMMETRIC, max_columns);
    gmres_create(&level->gmres, pool, level->schur, (struct preconditioner){last ? NULL : level_cycle, level},
                 last ? MAX_GMRES_LENGTH : MIDDLE_ITERATIONS, max_columns);
    struct field *fields[] = {&level->b[EVEN], &level->b[ODD], &level->x[EVEN], &level->x[ODD],
                              &level->odd_source};
    for (int n = 0; n < COUNT_OF(fields); n++)
        *fields[n] = operand_create(pool, &level->dirac, max_columns);
}

void hierarchy_create(struct hierarchy *hierarchy, struct pool *pool, struct schur *finest,
                      const struct multigrid_plan *plan, const struct aggregates *aggregates, int max_columns)
{
    *hierarchy = (struct hierarchy){0};
    struct level *levels = hierarchy->levels;
    for (int n = 0; n < plan->levels; n++) {
        levels[n] = (struct level){plan, finest, .aggregates = n + 1 < plan->levels ? &aggregates[n] : NULL};
        if (n > 0)
            create_coarse_level(&levels[n], pool, finest->hopper.dirac->domain, &aggregates[n - 1],
                                n + 1 == plan->levels, max_columns);
    }
    if (plan->smoother == SMOOTHER_SCHWARZ) {
        levels->schwarz = &hierarchy->schwarz;
        schwarz_create(levels->schwarz, pool, finest, &plan->schwarz, max_columns);
    }
}

void hierarchy_destroy(struct hierarchy *hierarchy)
{
    schwarz_destroy(&hierarchy->schwarz);
    for (int n = 1; n < MAX_LEVELS; n++) {
        schur_destroy(&hierarchy->levels[n].own_schur);
        dirac_destroy(&hierarchy->levels[n].dirac);
    }
}

struct setup_room hierarchy_room(const struct hierarchy *hierarchy, struct pool *pool)
{
    struct setup_room room = {0};
    for (int n = 0; hierarchy->levels[n].aggregates; n++)
        for (int parity = 0; parity < 2; parity++)
            room.of[n][parity] = operand_create(pool, hierarchy->levels[n].schur->hopper.dirac, MAX_COLUMNS);
    return room;
}

int hierarchy_coarsen(struct hierarchy *hierarchy, const struct setup_room *room)
{
    struct level *levels = hierarchy->levels;
    int code = SUCCESS;
    for (int n = 0; levels[n].aggregates && !code; n++)
        code = galerkin_product(&levels[n + 1].dirac, levels[n].schur->hopper.dirac, levels[n].aggregates,
                                room->of[n]);
    return code;
}

/* x = M^-1 b, to the plan's tolerance. A failure shows in the finest level's next global sum. */
static void solve_coarse(struct level *level, const struct columns *columns)
{
    struct hopper *hopper = &level->schur->hopper;
    const struct gmres_goal goal = {level->plan->coarse_tolerance,
                                    level->aggregates ? MIDDLE_ITERATIONS : LAST_ITERATIONS};
    hop_apply(hopper, &(struct hop){EVEN, &level->x[EVEN], .addend = &level->b[EVEN], .term = INVERSE_ON_SUM},
              columns);
    hop_apply(hopper,
              &(struct hop){ODD, &level->odd_source, &level->x[EVEN], &level->b[ODD],
                            .term = level->schur->form == SYMMETRIC ? INVERSE_ON_SUM : NO_SITE_TERM},
              columns);
    gmres_solve(&level->gmres, &level->x[ODD], &level->odd_source, goal, columns);
    hop_apply(hopper,
              &(struct hop){EVEN, &level->x[EVEN], &level->x[ODD], &level->b[EVEN], .term = INVERSE_ON_SUM},
              columns);
}

void level_cycle(void *level, struct field *z, const struct field *r, const struct columns *columns)
{
    struct level *own = level, *next = own + 1;
    struct device *device = r->layout->pool.device;
    if (device->dry)
        return;
    device_mark(device, "coarse correction");
    restrict_field(own->aggregates, next->b, NULL, r, WHOLE_AGGREGATE, columns);
    solve_coarse(next, columns);
    prolong_field(own->aggregates, z, ODD, next->x, columns);
    device_mark(device, NULL);
    if (own->schwarz)
        schwarz_apply(own->schwarz, z, true, r, columns);
    else
        for (int sweep = 0; sweep < (own->dirac.spinors ? MIDDLE_SWEEPS : own->plan->sweeps); sweep++)
            schur_relax(own->schur, z, z, r, false, columns);
}
