#include "solvers/fifth_dimension.h"

#include "dslash/mobius/mobius.h"
#include "dslash/mobius/walls.h"

/* Of the wanted residual, what the Pauli-Villars solve may add to it. */
#define OWN_SHARE 0.1
#define LEAST_TOLERANCE 1e-15

static int measure_norms(double *norms, const struct field *x, const struct field *subtracted, int count,
                         struct domain *domain)
{
    const struct columns columns = first_columns(count);
    struct sums sums;
    field_subtract(NULL, x, subtracted, domain_begin_sum(domain), &columns);
    const int code = domain_sum(domain, &sums);
    FOR_EACH_COLUMN(c, &columns)
        norms[c] = sqrt(sums.of[c][SUM_NORM2]);
    return code;
}

/* chi = lift(eta + (1 - mass) q) */
static int lift_with_propagator(const struct walled_solution *s, const struct fermion *mobius)
{
    const struct columns columns = first_columns(s->count);
    struct pool scratch = {.device = &mobius->domain->device};
    struct field sum = field_create(&scratch, spinor_space(mobius->space.layout), DOUBLE, s->count);
    double complex weight[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &columns)
        weight[c] = 1 - mobius_action_of(mobius)->wilson.mass;
    field_combine(&(struct combination){.out = &sum, .x = s->eta, .b = weight, .y = s->q}, &columns);
    const int code = walls_lift(s->chi, &sum, mobius, s->count);
    pool_release(&scratch);
    return code;
}

/* A solve that stalls at the rounding level still gives a guess. */
static void solve_at_mass_one(const struct walled_solution *s, const struct fermion *mobius,
                              const struct solver_options *wanted, const double *tolerances)
{
    struct domain *domain = mobius->domain;
    struct pool pool = {.device = &domain->device};
    struct solver solver = {0};
    const struct fermion *heavy = mobius_with_mass(&pool, mobius, 1);
    const struct solver_options options = {.tolerance = wanted->tolerance,
                                           .slice_bound = wanted->slice_bound,
                                           .slice_direction = wanted->slice_direction,
                                           .max_iterations = 10000,
                                           .precision = wanted->precision,
                                           .max_columns = s->count};
    if (!comm_agree(&domain->comm) && !solver_create(&solver, heavy, &options)) {
        struct problem *problem = solver_pose(&solver, s->psi, s->chi);
        for (int c = 0; c < s->count; c++)
            problem->tolerance[c] = tolerances[c];
        if (solver_solve(&solver, s->count) == NOT_CONVERGED)
            status_clear(domain->status);
    }
    solver_destroy(&solver);
    pool_release(&pool);
}

int rebuild_fifth_dimension(const struct walled_solution *s, const struct fermion *mobius,
                            const struct solver_options *options)
{
    struct domain *domain = mobius->domain;
    double of_source[MAX_COLUMNS], with_propagator[MAX_COLUMNS], tolerances[MAX_COLUMNS];
    if (walls_lift(s->chi, s->eta, mobius, s->count) ||
        measure_norms(of_source, s->chi, NULL, s->count, domain) || lift_with_propagator(s, mobius) ||
        measure_norms(with_propagator, s->chi, NULL, s->count, domain))
        return domain->status->code;
    for (int c = 0; c < s->count; c++)
        tolerances[c] = fmax(LEAST_TOLERANCE,
                             OWN_SHARE * options->tolerance * fmin(1, of_source[c] / with_propagator[c]));
    solve_at_mass_one(s, mobius, options, tolerances);
    return comm_agree(&domain->comm) ? domain->status->code : walls_lift(s->chi, s->eta, mobius, s->count);
}

int measure_wall_defects(double *defects, double *sizes, const struct walled_solution *s,
                         struct domain *domain)
{
    const struct columns columns = first_columns(s->count);
    struct pool scratch = {.device = &domain->device};
    struct field rebuilt = field_create(&scratch, s->q->space, DOUBLE, s->count);
    double source[MAX_COLUMNS];
    walls_project(&rebuilt, s->psi, 0, &columns);
    measure_norms(defects, &rebuilt, s->q, s->count, domain);
    measure_norms(sizes, s->q, NULL, s->count, domain);
    measure_norms(source, s->chi, NULL, s->count, domain);
    FOR_EACH_COLUMN(c, &columns) { /* only zero solves for a zero source */
        defects[c] = sizes[c] + source[c] == 0 ? 0 : defects[c] / source[c];
        sizes[c] = source[c] == 0 ? 0 : sizes[c] / source[c];
    }
    pool_release(&scratch);
    return domain->status->code;
}
