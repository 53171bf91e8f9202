#include "solvers/problem.h"

#include "lib/fields/algebra.h"

/* Squares of a source, and of a residual far below it, must stay within double precision. */
#define SMALLEST_SOURCE 1e-120
#define LARGEST_SOURCE 1e120

static int measure_norms(struct domain *domain, double *norm, double complex factor,
                         const struct problem *problem, const struct field *field,
                         const struct columns *columns)
{
    const struct field measured = field_on(field, sites_of_form(problem->form, problem_parity(problem)));
    struct sums sums;
    double complex factors[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        factors[c] = factor;
    field_combine(&(struct combination){.a = factors, .x = &measured, .sums = domain_begin_sum(domain)},
                  columns);
    const int code = domain_sum(domain, &sums);
    FOR_EACH_COLUMN(c, columns)
        norm[c] = sqrt(sums.of[c][SUM_NORM2]);
    return code;
}

/* A source whose norm only underflows to zero must not pass for zero. */
static int measure_sources(struct domain *domain, struct problem *problem, const struct columns *columns)
{
    double *norm = problem->source_norm, magnified[MAX_COLUMNS] = {0};
    struct columns vanishing = {0};
    if (measure_norms(domain, norm, 1, problem, problem->b, columns))
        return domain->status->code;
    FOR_EACH_COLUMN(c, columns)
        if (norm[c] == 0)
            columns_add(&vanishing, c);
    if (vanishing.count && measure_norms(domain, magnified, 1e200, problem, problem->b, &vanishing))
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
    measure_norms(domain, norm, 1, problem, problem->x, columns);
    FOR_EACH_COLUMN(c, columns)
        if (!isfinite(norm[c]))
            status_fail(domain->status, BAD_INPUT, "column %d of the guess has no finite norm", c);
    return domain->status->code;
}

int problem_begin(struct problem *problem, struct domain *domain, struct columns *columns, bool from_guess)
{
    const struct columns all = *columns;
    struct columns zero = {0};
    columns->count = 0;
    if (measure_sources(domain, problem, &all) || (from_guess && check_guesses(domain, problem, &all)))
        return domain->status->code;
    FOR_EACH_COLUMN(c, &all) {
        const bool is_zero = problem->source_norm[c] == 0;
        problem->result[c] =
            (struct column_result){.verdict = is_zero ? CONVERGED : UNDECIDED, .residual = is_zero ? 0 : 1};
        columns_add(is_zero ? &zero : columns, c);
    }
    field_zero(problem->x, from_guess ? &zero : &all);
    return SUCCESS;
}

void problem_report(const struct problem *problem, struct domain *domain, int iterations, double residual)
{
    domain->asks_to_cancel |=
        problem->monitor && problem->monitor(problem->monitor_user, iterations, residual);
}

int problem_cancel(struct domain *domain)
{
    device_wait(&domain->device, COMPUTE_STREAM);
    return comm_agree(&domain->comm)
               ? domain->status->code
               : status_fail(domain->status, CANCELLED, "the monitor cancelled the solve");
}

int problem_finish(struct problem *problem, struct domain *domain, int count)
{
    const struct columns all = first_columns(count);
    domain->asks_to_cancel = domain->cancels = false;
    if (problem->form != WHOLE) {
        struct field others = field_on(problem->x, !problem_parity(problem));
        field_zero(&others, &all);
    }
    device_wait(&domain->device, COMPUTE_STREAM);
    if (comm_agree(&domain->comm))
        return domain->status->code;
    FOR_EACH_COLUMN(c, &all) {
        const struct column_result *result = &problem->result[c];
        const char *fate = result->verdict == STALLED ? "stalled after" : "reached the limit of";
        if (result->verdict == CONVERGED)
            continue;
        if (result->missed_slices)
            return status_fail(domain->status, NOT_CONVERGED,
                               "the solve did not converge: column %d %s %d iterations with residual %.3e, "
                               "but on %d time slices that is still above %g of the solution there",
                               c, fate, result->iterations, result->residual, result->missed_slices,
                               problem->slice_bound);
        return status_fail(domain->status, NOT_CONVERGED,
                           "the solve did not converge: column %d %s %d iterations with residual %.3e, "
                           "above the tolerance %g",
                           c, fate, result->iterations, result->residual, problem->tolerance[c]);
    }
    return SUCCESS;
}
