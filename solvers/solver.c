#include "solvers/solver.h"

/* Squares of a source, and of a residual far below it, must stay within double precision. */
#define SMALLEST_SOURCE 1e-120
#define LARGEST_SOURCE 1e120

int solver_create(struct solver *solver, const struct dirac *exact, const struct stage_plan *plan)
{
    solver->exact = exact;
    return stage_create(&solver->first, exact, plan);
}

void solver_destroy(struct solver *solver)
{
    stage_destroy(&solver->first);
}

static int measure_norms(struct domain *domain, double *norm, double complex factor,
                         const struct field field[2], const struct columns *columns)
{
    struct sums sums = {0};
    double complex factors[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        factors[c] = factor;
    for (int parity = 0; parity < 2; parity++)
        field_combine(&(struct combination){.a = factors, .x = &field[parity], .sums = &sums}, columns);
    const int code = domain_sum(domain, &sums, 1);
    FOR_EACH_COLUMN(c, columns)
        norm[c] = sqrt(sums.of[c][SUM_NORM2]);
    return code;
}

/* A source whose norm only underflows to zero must not pass for zero. */
static int measure_sources(struct domain *domain, struct problem *problem, const struct columns *columns)
{
    double *norm = problem->source_norm, magnified[MAX_COLUMNS] = {0};
    struct columns vanishing = {0};
    if (measure_norms(domain, norm, 1, problem->b, columns))
        return domain->status->code;
    FOR_EACH_COLUMN(c, columns)
        if (norm[c] == 0)
            columns_add(&vanishing, c);
    if (vanishing.count && measure_norms(domain, magnified, 1e200, problem->b, &vanishing))
        return domain->status->code;
    FOR_EACH_COLUMN(c, columns) {
        if (isnan(norm[c]))
            return status_fail(domain->status, BAD_INPUT, "column %d of the source holds NaN or infinity", c);
        if (norm[c] > LARGEST_SOURCE || (norm[c] < SMALLEST_SOURCE && norm[c] + magnified[c] > 0))
            return status_fail(domain->status, BAD_INPUT,
                               "column %d of the source has a norm outside %g to %g", c, SMALLEST_SOURCE,
                               LARGEST_SOURCE);
    }
    return SUCCESS;
}

static int check_guesses(struct domain *domain, const struct problem *problem, const struct columns *columns)
{
    double norm[MAX_COLUMNS];
    measure_norms(domain, norm, 1, problem->x, columns);
    FOR_EACH_COLUMN(c, columns)
        if (!isfinite(norm[c]))
            status_fail(domain->status, BAD_INPUT, "column %d of the guess has no finite norm", c);
    return domain->status->code;
}

static bool choose_safer_plan(struct stage_plan *plan)
{
    if (plan->precision != DOUBLE)
        plan->precision--;
    else if (plan->method != &cg_method)
        plan->method = &cg_method;
    else
        return false;
    return true;
}

static void zero_solutions(struct problem *problem, const struct columns *columns)
{
    for (int parity = 0; parity < 2; parity++)
        field_zero(&problem->x[parity], columns);
}

/* Takes the stalled columns through the safer stages. */
static int rescue(const struct solver *solver, struct problem *problem, const struct columns *columns)
{
    struct domain *domain = solver->exact->domain;
    for (struct stage_plan plan = solver->first.plan, tried = plan; choose_safer_plan(&plan); tried = plan) {
        struct columns stalled = {0}, diverged = {0};
        FOR_EACH_COLUMN(c, columns) {
            if (problem->result[c].verdict == STALLED)
                columns_add(&stalled, c);
            if (problem->result[c].verdict == STALLED && !(problem->result[c].residual < 1))
                columns_add(&diverged, c);
        }
        if (!stalled.count)
            break;
        const struct column_result *example = &problem->result[stalled.index[0]];
        status_log(domain->status, LOG_WARNING,
                   "%s in %s precision stalled on %d of %d columns (column %d at residual %.2e after %d "
                   "iterations); "
                   "going on with %s in %s precision",
                   tried.method->name, precision_name(tried.precision), stalled.count, columns->count,
                   stalled.index[0], example->residual, example->iterations, plan.method->name,
                   precision_name(plan.precision));
        zero_solutions(problem, &diverged);
        struct stage stage;
        int code = stage_create(&stage, solver->exact, &plan);
        if (!code)
            code = stage_run(&stage, problem, &stalled);
        stage_destroy(&stage);
        if (code)
            return code;
    }
    return SUCCESS;
}

int solver_solve(struct solver *solver, struct problem *problem, int count, bool from_guess)
{
    struct domain *domain = solver->exact->domain;
    const struct columns all = first_columns(count);
    if (measure_sources(domain, problem, &all) || (from_guess && check_guesses(domain, problem, &all)))
        return domain->status->code;
    struct columns zero = {0}, nonzero = {0};
    FOR_EACH_COLUMN(c, &all) {
        const bool is_zero = problem->source_norm[c] == 0;
        problem->result[c] = (struct column_result){.verdict = is_zero ? CONVERGED : UNDECIDED};
        columns_add(is_zero ? &zero : &nonzero, c);
    }
    zero_solutions(problem, from_guess ? &zero : &all);
    if (nonzero.count && !stage_run(&solver->first, problem, &nonzero))
        rescue(solver, problem, &nonzero);
    device_wait(&domain->device, COMPUTE_STREAM);
    if (comm_agree(&domain->comm))
        return domain->status->code;

    FOR_EACH_COLUMN(c, &all) {
        const struct column_result *result = &problem->result[c];
        if (result->verdict != CONVERGED)
            return status_fail(domain->status, NOT_CONVERGED,
                               "the solve did not converge: column %d %s %d iterations with residual %.3e, "
                               "above the tolerance %g",
                               c, result->verdict == STALLED ? "stalled after" : "reached the limit of",
                               result->iterations, result->residual, problem->tolerance);
    }
    return SUCCESS;
}
