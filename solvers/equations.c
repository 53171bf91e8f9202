#include "solvers/equations.h"

#include <float.h>
#include <string.h>

/* Of the rounding of a solution, in its residual. */
#define HARMLESS_MAGNIFICATION 20

void equations_create(struct equations *equations, struct pool *pool, const struct fermion *exact,
                      const struct plan *plan)
{
    const enum form form = inner_form(plan);
    *equations = (struct equations){.parity = plan->parity,
                                    .are_normal = plan->is_normal,
                                    .are_on_square = plan->is_on_square,
                                    .are_folded = plan->is_folded};
    if (plan->is_on_square && plan->is_normal) {
        equations->normal = exact->ops->square(exact, pool, plan->parity, plan->max_columns);
        equations->normal_residual = fermion_field(pool, exact, plan->parity, plan->max_columns);
        return;
    }
    equations->residual = fermion_field(pool, exact, sites_of_form(form, plan->parity), plan->max_columns);
    if (plan->has_slices)
        slice_meter_create(&equations->meter, pool, exact, plan->slice_direction, plan->max_columns);
    if (plan->method != CG || plan->is_on_square) {
        equations->hopper = hopper_of(pool, exact, plan->max_columns);
        return;
    }

    equations->schur = schur_of(pool, exact, form, plan->parity, plan->max_columns);
    if (!equations->schur)
        return;
    equations->hopper = equations->schur->hopper;
    equations->normal = normal_of(pool, &equations->schur->linear, equations->residual);
    equations->normal_residual = field_like(pool, &equations->residual, plan->max_columns);
}

/* out = b - N x on one parity, where x is complete. `out` may be NULL for M itself. */
static int measure_on(const struct equations *equations, const struct problem *problem, int parity,
                      struct field *out, double *residual, const struct columns *columns)
{
    const struct field *x = problem->x, *b = problem->b;
    struct domain *domain = equations->hopper->fermion->domain;
    struct sums sums;
    if (problem->form == SYMMETRIC) {
        /* out = (A^-1 K x - x) + b */
        hop_apply(equations->hopper,
                  &(struct hop){.parity = parity, .out = out, .in = x, .x = x, .term = INVERSE_ON_SUM},
                  columns);
        field_combine(&(struct combination){.out = out, .x = out, .y = b, .sums = domain_begin_sum(domain)},
                      columns);
    } else {
        /* out = K x + b - A x */
        hop_apply(equations->hopper,
                  &(struct hop){.parity = parity,
                                .out = out,
                                .in = x,
                                .addend = b,
                                .x = x,
                                .term = TERM_ON_X,
                                .sums = domain_begin_sum(domain)},
                  columns);
    }
    const int code = domain_sum(domain, &sums);
    FOR_EACH_COLUMN(c, columns)
        residual[c] = sqrt(sums.of[c][SUM_NORM2]) / problem->source_norm[c];
    return code;
}

static int measure_normal(struct equations *equations, const struct problem *problem, double *residual,
                          const struct columns *columns)
{
    memcpy(equations->normal->shift, problem->shift, sizeof problem->shift);
    const int code = normal_residual(equations->normal, &equations->normal_residual, residual, problem->x,
                                     problem->b, columns);
    FOR_EACH_COLUMN(c, columns)
        residual[c] /= problem->source_norm[c];
    return code;
}

void equations_complete(struct equations *equations, const struct problem *problem,
                        const struct columns *columns)
{
    if (equations->are_normal)
        return;
    /* x_q = A_q^-1 (K x_p + b_q) */
    hop_apply(equations->hopper,
              &(struct hop){.parity = !equations->parity,
                            .out = problem->x,
                            .in = problem->x,
                            .addend = problem->form == WHOLE ? problem->b : NULL,
                            .term = INVERSE_ON_SUM},
              columns);
}

/* Completing x passes the rounding of x_p through K A^-1 K. Where A is as small as a light staggered quark's,
 * that would keep the residual far above the rounding of M x. */
static bool completion_loses_digits(const struct equations *equations, const struct problem *problem)
{
    if (!equations->are_on_square || equations->are_normal || problem->form != WHOLE)
        return false;
    const struct fermion *exact = equations->hopper->fermion;
    return exact->norm_bound > HARMLESS_MAGNIFICATION * fabs(exact->diagonal);
}

/* Moves -factor correction into the field of the residual, which is spent by now. */
static struct field *take_minus_change(struct equations *equations, const double *factor,
                                       struct field *correction, const struct columns *columns)
{
    double minus_factor[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        minus_factor[c] = -factor[c];
    field_zero(&equations->residual, columns);
    field_absorb(&equations->residual, minus_factor, correction, columns);
    return &equations->residual;
}

/* x_p += R^-1 factor correction */
static void unfold_correction(struct equations *equations, const struct problem *problem,
                              const double *factor, struct field *correction, const struct columns *columns)
{
    hop_apply(equations->hopper,
              &(struct hop){.parity = equations->parity,
                            .out = problem->x,
                            .addend = take_minus_change(equations, factor, correction, columns),
                            .x = problem->x,
                            .term = UNFOLD_SUM,
                            .negated = true},
              columns);
}

/* x_q then follows the correction itself, and so has the digits that x_p loses of that. */
static void correct_both_parities(struct equations *equations, const struct problem *problem,
                                  const double *factor, struct field *correction,
                                  const struct columns *columns)
{
    const struct field *minus_change = take_minus_change(equations, factor, correction, columns);
    struct field x_p = field_on(problem->x, equations->parity);
    field_subtract(&x_p, &x_p, minus_change, NULL, columns);

    /* x_q -= A_q^-1 K minus_change */
    hop_apply(equations->hopper,
              &(struct hop){.parity = !equations->parity,
                            .out = problem->x,
                            .in = minus_change,
                            .x = problem->x,
                            .term = INVERSE_ON_SUM,
                            .negated = true},
              columns);
}

/* A tail is completed afresh in any case, as x_q would keep the rounding of its earlier, larger errors. */
void equations_correct(struct equations *equations, const struct problem *problem, const double *factor,
                       struct field *correction, const bool *in_tail, const struct columns *columns)
{
    struct columns afresh = {0}, following = {0};
    FOR_EACH_COLUMN(c, columns)
        columns_add(completion_loses_digits(equations, problem) && !in_tail[c] ? &following : &afresh, c);
    if (following.count)
        correct_both_parities(equations, problem, factor, correction, &following);
    if (!afresh.count)
        return;
    if (equations->are_folded)
        unfold_correction(equations, problem, factor, correction, &afresh);
    else
        field_absorb(problem->x, factor, correction, &afresh);
    equations_complete(equations, problem, &afresh);
}

int equations_measure(struct equations *equations, const struct problem *problem, double *residual,
                      const struct columns *columns)
{
    if (equations->are_normal)
        return measure_normal(equations, problem, residual, columns);
    return measure_on(equations, problem, equations->parity, &equations->residual, residual, columns);
}

void equations_measure_slices(struct equations *equations, const struct problem *problem,
                              struct slice_finding *findings, const struct columns *columns)
{
    struct slice_meter *meter = &equations->meter;
    struct columns unfinished = {0};
    slice_meter_measure(meter, problem->form, &equations->residual, problem->x, problem->source_norm,
                        columns);
    FOR_EACH_COLUMN(c, columns) {
        findings[c] = slice_meter_judge(meter, c, problem->slice_bound, DBL_EPSILON);
        if (findings[c].misses)
            columns_add(&unfinished, c);
    }
    slices_keep(&meter->slices, &equations->residual, meter->is_open, &unfinished);
}

bool equations_reach_other_parity(const struct equations *equations, const struct problem *problem)
{
    return problem->form == WHOLE && !equations->are_normal;
}

int equations_measure_other_parity(struct equations *equations, const struct problem *problem,
                                   double *residual, const struct columns *columns)
{
    return measure_on(equations, problem, !equations->parity, NULL, residual, columns);
}

void equations_hand_over(struct equations *equations, const struct problem *problem,
                         const struct inner_parts *parts, struct field *inner, const double *scale,
                         const struct columns *columns)
{
    struct field *r = &equations->residual;
    if (equations->are_normal) {
        memcpy(parts->normal->shift, problem->shift, sizeof problem->shift);
        field_narrow(inner, scale, &equations->normal_residual, columns);
        return;
    }

    if (problem->form == SYMMETRIC) /* now it is that of the asymmetric form, as in the other problems */
        multiply_by_site_term(equations->hopper, r, equations->parity, columns);
    if (equations->are_on_square) { /* which is A times that form */
        double factor[MAX_COLUMNS];
        FOR_EACH_COLUMN(c, columns)
            factor[c] = scale[c] * equations->hopper->fermion->diagonal;
        field_narrow(inner, factor, r, columns);
        return;
    }
    if (!parts->normal) {
        field_narrow(inner, scale, r, columns);
        schur_adopt_residual(parts->schur, inner, columns);
        return;
    }

    /* CG gets N^+ r. That is small where r is slow to converge, and the errors of low precision would swamp
     * it, so it is formed in double. */
    schur_adopt_residual(equations->schur, r, columns);
    linear_apply(&equations->schur->linear,
                 &(struct product){.out = &equations->normal_residual, .in = r, .adjoint = true}, columns);
    field_narrow(inner, scale, &equations->normal_residual, columns);
}
