#include "solvers/shifts.h"

#include "dslash/normal.h"
#include "solvers/krylov/multishift.h"

struct shifts {
    struct normal *wide, *narrow; /* the second may be NULL */
    struct multishift *multishift;
    struct deflation *deflation;   /* or NULL */
    struct field high_source;      /* what that leaves of the source */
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
                         bool is_mixed, struct deflation *deflation, int max_shifts)
{
    struct normal *wide = normal_form_of(pool, exact, form, parity);
    struct normal *narrow =
        is_mixed ? normal_form_of(pool, fermion_narrow(pool, exact, SINGLE, true), form, parity) : NULL;
    struct shifts *shifts = pool_take_object(pool, sizeof *shifts, NULL);
    if (!shifts)
        return NULL;
    *shifts = (struct shifts){.wide = wide, .narrow = narrow, .deflation = deflation};
    if (deflation)
        shifts->high_source = linear_field(pool, &wide->linear, 1);
    shifts->multishift = multishift_of(pool, &wide->linear, narrow ? &narrow->linear : NULL, max_shifts);
    return shifts->multishift ? shifts : NULL;
}

static void report(void *user, int iterations, double residual)
{
    const struct shifts *shifts = user;
    problem_report(shifts->problem, shifts->wide->linear.domain, iterations, residual);
}

/* The recursion of all shifts allows no second deflation. So it gets the source without its low modes, and
 * stops before what is left of those would hold it up. */
static int run_deflated(struct shifts *shifts, const struct problem *problem, struct shifted_problem *shifted,
                        const struct columns *columns)
{
    struct domain *domain = shifts->wide->linear.domain;
    const struct columns one = first_columns(1);
    const double whole_norm = shifted->source_norm, leak = deflation_leak(shifts->deflation);
    struct sums sums;
    deflation_split(shifts->deflation, &shifts->high_source, problem->b, whole_norm);
    field_combine(&(struct combination){.x = &shifts->high_source, .sums = domain_begin_sum(domain)}, &one);
    if (domain_sum(domain, &sums))
        return domain->status->code;

    shifted->b = &shifts->high_source;
    shifted->source_norm = sqrt(sums.of[0][SUM_NORM2]);
    struct columns unsolved = {0};
    FOR_EACH_COLUMN(c, columns) {
        shifted->tolerance[c] = fmax(shifted->tolerance[c], leak) * whole_norm / shifted->source_norm;
        if (shifted->tolerance[c] < 1)
            columns_add(&unsolved, c);
    }
    const int code = unsolved.count ? multishift_run(shifts->multishift, shifted, &unsolved) : SUCCESS;
    deflation_add_low_parts(shifts->deflation, problem->x, whole_norm, problem->shift, columns);
    return code;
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
    const bool deflates = shifts->deflation && deflation_helps(shifts->deflation, smallest);
    const int code = deflates ? run_deflated(shifts, problem, &shifted, columns)
                              : multishift_run(shifts->multishift, &shifted, columns);
    FOR_EACH_COLUMN(c, columns)
        problem->result[c].iterations = shifted.iterations[c];

    struct domain *domain = shifts->wide->linear.domain;
    return !code && domain->cancels ? problem_cancel(domain) : code;
}
