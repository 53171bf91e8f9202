#include "job/tasks/solve/lifting.h"

#include "dslash/mobius/walls.h"
#include "job/tasks/solve/set_up.h"
#include "physics/contractions/wall_correlators.h"
#include "solvers/fifth_dimension.h"

#include <float.h>

/* psi is zero. */
static struct walled_solution take_fields(struct workshop *w, struct lifted_batch *lifted,
                                          const struct batch *batch)
{
    const int count = batch->columns.count;
    *lifted = (struct lifted_batch){.batch = {.solve = batch->solve, .columns = batch->columns},
                                    .pool = {.device = &w->context->domain.device}};
    lifted->batch.source.quarks = fermion_field(&lifted->pool, w->solving.fermion, ALL_SITES, count);
    lifted->batch.solution.quarks = field_of_zeros(&lifted->pool, w->solving.fermion->space, DOUBLE, count);
    return (struct walled_solution){.eta = &batch->source.quarks,
                                    .q = &batch->solution.quarks,
                                    .psi = &lifted->batch.solution.quarks,
                                    .chi = &lifted->batch.source.quarks,
                                    .count = count};
}

static int rebuild(struct workshop *w, const struct walled_solution *solution, const struct task *solve)
{
    const struct solver_options options = options_of_solve(w, solve, &solve_spec_of(solve)->solver);
    return rebuild_fifth_dimension(solution, w->solving.fermion, &options);
}

/* A dry run reckons with one, so that a job that fits also fits when it is resumed. */
static bool has_guess(struct workshop *w, const struct batch *batch)
{
    struct domain *domain = &w->context->domain;
    const struct columns columns = first_columns(batch->columns.count);
    struct sums sums;
    if (is_dry(w) || !batch->solve->guess.path)
        return is_dry(w);
    field_combine(&(struct combination){.x = &batch->solution.quarks, .sums = domain_begin_sum(domain)},
                  &columns);
    bool has = false;
    domain_sum(domain, &sums);
    FOR_EACH_COLUMN(c, &columns)
        has |= sums.of[c][SUM_NORM2] > 0;
    return has;
}

int lift_batch(struct workshop *w, struct lifted_batch *lifted, const struct batch *batch)
{
    const struct walled_solution solution = take_fields(w, lifted, batch);
    if (context_agree(w->context))
        return w->context->status.code;
    if (!has_guess(w, batch))
        return walls_lift(solution.chi, solution.eta, w->solving.fermion, solution.count);

    solving_release_solver(&w->solving); /* to make room for another */
    if (!rebuild(w, &solution, batch->solve))
        prepare_solver(w, batch->solve);
    timers_switch(w->timers, SOLVING);
    return w->context->status.code;
}

void lower_batch(struct workshop *w, struct lifted_batch *lifted, struct batch *batch,
                 struct wall_correlators *correlators)
{
    struct status *status = &w->context->status;
    const struct status outcome = *status;
    const struct field *psi = &lifted->batch.solution.quarks;
    const struct columns columns = first_columns(batch->columns.count);
    if (outcome.code == NOT_CONVERGED)
        status_clear(status);
    walls_project(&batch->solution.quarks, psi, 0, &columns);

    /* The spins that are not solved for are copies. */
    const double weight = solve_spec_of(batch->solve)->spins == ALL_SPINS ? 1 : 2;
    if (correlators && !outcome.code && !w->is_stopping)
        wall_correlators_add(correlators, weight, psi, columns.count, w->solving.fermion);
    pool_release(&lifted->pool);
    if (!context_agree(w->context))
        *status = outcome;
}

int audit_walls(struct workshop *w, const struct batch *batch, struct leniency leniency,
                struct audit_finding *findings)
{
    const struct solve_spec *spec = solve_spec_of(batch->solve);
    const double tolerance = spec->solver.tolerance * (leniency.takes_slack ? fmax(1, spec->slack) : 1);
    const double rounding = fmax(leniency.epsilon, WALL_DEFECT_FACTOR * DBL_EPSILON);
    struct lifted_batch lifted;
    const struct walled_solution solution = take_fields(w, &lifted, batch);
    double defects[MAX_COLUMNS], sizes[MAX_COLUMNS];
    if (!context_agree(w->context) && !rebuild(w, &solution, batch->solve) &&
        !measure_wall_defects(defects, sizes, &solution, &w->context->domain))
        for (int c = 0; c < solution.count; c++)
            findings[c] = (struct audit_finding){
                .residual = defects[c],
                .meets_tolerance = defects[c] <= WALL_DEFECT_FACTOR * (tolerance + rounding * sizes[c])};
    pool_release(&lifted.pool);
    return context_agree(w->context);
}
