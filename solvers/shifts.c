#include "solvers/shifts.h"

#include "dslash/normal.h"
#include "solvers/krylov/multishift.h"

struct shifts {
    struct normal *wide, *narrow; /* the second may be NULL */
    struct multishift *multishift;
    const struct problem *problem; /* under way */
};

static struct normal *normal_form_of(struct pool *pool, const struct fermion *fermion, enum form form,
                                     int parity)
{
    if (fermion && fermion->ops->square && form != WHOLE)
        return fermion->ops->square(fermion, pool, parity, 1);
    struct schur *schur = schur_of(pool, fermion, form, parity, 1);
    return schur ? normal_of(pool, &schur->linear, linear_field(pool, &schur->linear, 1)) : NULL;
}

struct shifts *shifts_of(struct pool *pool, const struct fermion *exact, enum form form, int parity,
                         bool is_mixed, int max_shifts)
{
    struct normal *wide = normal_form_of(pool, exact, form, parity);
    struct normal *narrow =
        is_mixed ? normal_form_of(pool, fermion_narrow(pool, exact, SINGLE, true), form, parity) : NULL;
    struct shifts *shifts = pool_take_object(pool, sizeof *shifts, NULL);
    if (!shifts)
        return NULL;
    *shifts = (struct shifts){.wide = wide, .narrow = narrow};
    shifts->multishift = multishift_of(pool, &wide->linear, narrow ? &narrow->linear : NULL, max_shifts);
    return shifts->multishift ? shifts : NULL;
}

static void report(void *user, int iterations, double residual)
{
    const struct shifts *shifts = user;
    problem_report(shifts->problem, shifts->wide->linear.domain, iterations, residual);
}

int shifts_approach(struct shifts *shifts, struct problem *problem, const struct columns *columns)
{
    /* The smallest shift converges last, so it goes into the map that CG works on. */
    double smallest = INFINITY;
    FOR_EACH_COLUMN(c, columns)
        smallest = fmin(smallest, problem->shift[c]);
    shifts->wide->shift[0] = smallest;
    if (shifts->narrow)
        shifts->narrow->shift[0] = smallest;
    shifts->problem = problem;

    struct shifted_problem shifted = {.x = problem->x,
                                      .b = problem->b,
                                      .source_norm = problem->source_norm[0],
                                      .max_iterations = problem->max_iterations,
                                      .report = report,
                                      .user = shifts};
    FOR_EACH_COLUMN(c, columns) {
        shifted.shift[c] = problem->shift[c] - smallest;
        shifted.tolerance[c] = problem->tolerance[c];
    }
    const int code = multishift_run(shifts->multishift, &shifted, columns);
    FOR_EACH_COLUMN(c, columns)
        problem->result[c].iterations = shifted.iterations[c];

    struct domain *domain = shifts->wide->linear.domain;
    return !code && domain->cancels ? problem_cancel(domain) : code;
}
