#include "solvers/two_step.h"

/* A step's tolerance is at least this, since a second pass is cheaper than a stall. */
#define DEEPEST_STEP 1e-12

struct two_step {
    struct schur *schur;
    struct normal *normal;
    struct field r; /* on the sites of the equations; it is each step's source */
    struct field y; /* on all sites; each step's solution */
};

struct two_step *two_step_of(struct pool *pool, const struct fermion *exact, enum form form, int max_columns)
{
    struct schur *schur = schur_of(pool, exact, form, ODD, max_columns);
    struct two_step *steps = pool_take_object(pool, sizeof *steps, NULL);
    if (!steps)
        return NULL;
    steps->schur = schur;
    steps->r = linear_field(pool, &schur->linear, max_columns);
    steps->y = fermion_field(pool, exact, ALL_SITES, max_columns);
    steps->normal = normal_of(pool, &schur->linear, field_on(&steps->y, steps->r.space.sites));
    return steps->normal ? steps : NULL;
}

/* Forms r, and keeps the columns that need another pass. */
static int judge(struct two_step *steps, struct problem *problem, struct columns *columns, bool has_run)
{
    const struct columns judged = *columns;
    double norm[MAX_COLUMNS];
    const int code = normal_residual(steps->normal, &steps->r, norm, problem->x, problem->b, &judged);
    columns->count = 0;
    if (code)
        return code;
    FOR_EACH_COLUMN(c, &judged) {
        struct column_result *result = &problem->result[c];
        const double before = result->residual;
        result->residual = norm[c] / problem->source_norm[c];
        if (result->residual <= problem->tolerance[c])
            result->verdict = CONVERGED;
        else if (result->iterations >= problem->max_iterations)
            result->verdict = OUT_OF_ITERATIONS;
        else if (has_run && !(result->residual < 0.5 * before))
            result->verdict = STALLED;
        else
            columns_add(columns, c);
    }
    return SUCCESS;
}

/* y = N^-1 r, so that `gain` times its residual is half of what a residual of 1 may keep. Columns for which y
 * is worse than nothing leave the list. */
static int solve_step(struct two_step *steps, struct ladder *ladder, struct problem *problem, double gain,
                      struct columns *columns)
{
    struct domain *domain = ladder->exact->domain;
    struct problem step = *problem;
    step.x = &steps->y;
    step.b = &steps->r;
    step.form = problem->form == WHOLE ? WHOLE : ASYMMETRIC;
    if (problem_begin(&step, domain, columns, false))
        return domain->status->code;

    const struct columns tried = *columns;
    FOR_EACH_COLUMN(c, &tried) {
        const double allowed = 0.5 * problem->tolerance[c] / problem->result[c].residual;
        step.tolerance[c] = fmin(0.1, fmax(DEEPEST_STEP, allowed / (gain * step.source_norm[c])));
        step.result[c].iterations = problem->result[c].iterations;
    }
    const int code = ladder_improve(ladder, &step, &tried);

    columns->count = 0;
    FOR_EACH_COLUMN(c, &tried) {
        problem->result[c].iterations = step.result[c].iterations;
        problem->result[c].updates += step.result[c].updates;
        if (step.result[c].residual < 1)
            columns_add(columns, c);
    }
    return code;
}

static int run_pass(struct two_step *steps, struct ladder *ladder, struct problem *problem,
                    struct columns columns)
{
    const struct fermion *exact = ladder->exact;
    struct field *r = &steps->r, x = field_on(problem->x, r->space.sites);
    double complex norm[MAX_COLUMNS], reciprocal[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &columns) {
        norm[c] = problem->result[c].residual * problem->source_norm[c];
        reciprocal[c] = 1 / norm[c];
    }

    /* r = gamma5 N^-1 gamma5 r / |r| */
    field_combine(&(struct combination){.out = r, .a = reciprocal, .x = r}, &columns);
    exact->ops->gamma5(r, r, &columns);
    if (solve_step(steps, ladder, problem, 1, &columns))
        return exact->domain->status->code;
    exact->ops->gamma5(r, &steps->y, &columns);

    /* y = N^-1 r, or S^-1 A^2 r. Its residual gains the norm of N, which is at most about twice A's diagonal.
     */
    const double diagonal = fmax(1, fabs(exact->diagonal));
    if (problem->form == SYMMETRIC) {
        multiply_by_site_term(steps->schur->hopper, r, ODD, &columns);
        multiply_by_site_term(steps->schur->hopper, r, ODD, &columns);
    }
    const int code = solve_step(steps, ladder, problem,
                                problem->form == SYMMETRIC ? 2 / diagonal : 2 * diagonal, &columns);

    /* x += |r| y */
    field_combine(&(struct combination){.out = &x, .x = &x, .b = norm, .y = &steps->y}, &columns);
    return code;
}

int two_step_improve(struct two_step *steps, struct ladder *ladder, struct problem *problem,
                     const struct columns *columns)
{
    struct columns running = *columns;
    int code = judge(steps, problem, &running, false);
    while (!code && running.count) {
        code = run_pass(steps, ladder, problem, running);
        if (!code)
            code = judge(steps, problem, &running, true);
    }
    return code;
}
