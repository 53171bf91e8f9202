#include "solvers/stage.h"

#include "solvers/progress.h"

#include <float.h>

/* The inner iteration aims a little below the tolerance, so that the true residual seldom just misses it. A
 * slice's residual only roughly follows that of all open slices, so for those it aims well below. */
#define AIM 0.9
#define AIM_ON_SLICES 0.1

/* A search direction does not survive the loss of more than this share of its residual. */
#define HARMLESS_LOSS 0.01

/* The state of one stage_run. */
struct attempt {
    struct stage *stage;
    struct problem *problem;
    double scale[MAX_COLUMNS], unscale[MAX_COLUMNS]; /* of inner vectors against outer ones */
    struct progress progress[MAX_COLUMNS];
    bool yields; /* to multigrid */
};

const char *stage_method_name(const struct stage_plan *plan)
{
    return plan->method ? plan->method->name : plan->space ? "multigrid" : "Schwarz";
}

static bool has_normal_equations(const struct stage_plan *plan)
{
    return plan->method && plan->method->normal_equations;
}

int stage_create(struct stage *stage, const struct dirac *exact, const struct stage_plan *plan)
{
    *stage = (struct stage){.plan = *plan, .pool.device = exact->pool.device};
    struct pool *pool = &stage->pool;
    dirac_narrow(&stage->inner, exact, plan->precision, plan->compress_links);
    const enum form form = plan->normal ? plan->normal_form : SYMMETRIC;
    if (plan->method)
        krylov_create(&stage->krylov, pool, plan->method, &stage->inner, plan->parity, form,
                      plan->max_columns);
    else if (flexible_create(&stage->flexible, pool, &stage->inner, plan->space, &plan->schwarz,
                             plan->max_columns))
        return exact->domain->status->code;
    hopper_create(&stage->exact, pool, exact, plan->max_columns);
    if (has_normal_equations(plan))
        schur_create(&stage->exact_schur, pool, exact, plan->parity, form, plan->max_columns);
    for (int part = 0; part < (form == WHOLE ? 2 : 1); part++) {
        stage->residual[part] = operand_create(pool, exact, plan->max_columns);
        if (has_normal_equations(plan))
            stage->normal_residual[part] = operand_create(pool, exact, plan->max_columns);
    }
    if (plan->has_slices)
        slice_meter_create(&stage->meter, pool, exact, plan->slice_direction, plan->max_columns);
    return comm_agree(&exact->domain->comm);
}

void stage_destroy(struct stage *stage)
{
    schur_destroy(&stage->exact_schur);
    hopper_destroy(&stage->exact);
    krylov_destroy(&stage->krylov);
    flexible_destroy(&stage->flexible);
    dirac_destroy(&stage->inner);
    pool_release(&stage->pool);
}

/* out = b - N x on one parity, and its part of the relative residual. */
static int residual_on(const struct attempt *attempt, int parity, struct field *out, double *relative,
                       const struct columns *columns)
{
    const struct problem *problem = attempt->problem;
    struct hopper *exact = &attempt->stage->exact;
    const struct field *x = problem->x, *b = problem->b;
    struct sums sums = {0};
    if (problem->form == SYMMETRIC) {
        hop_apply(exact, &(struct hop){parity, out, &x[!parity], .x = &x[parity], .term = INVERSE_ON_SUM},
                  columns);
        field_combine(&(struct combination){out, .x = out, .y = &b[parity], .sums = &sums}, columns);
    } else {
        hop_apply(
            exact,
            &(struct hop){parity, out, &x[!parity], &b[parity], &x[parity], .term = TERM_ON_X, .sums = &sums},
            columns);
    }
    const int code = domain_sum(attempt->stage->inner.domain, &sums, 1);
    FOR_EACH_COLUMN(c, columns)
        relative[c] = sqrt(sums.of[c][SUM_NORM2]) / problem->source_norm[c];
    return code;
}

/* CG speeds up as it goes, and nothing is safer, so it may crawl. */
static void judge(struct attempt *attempt, int column)
{
    struct column_result *result = &attempt->problem->result[column];
    result->verdict =
        progress_judge(&attempt->progress[column], result->iterations, attempt->problem->max_iterations,
                       has_normal_equations(&attempt->stage->plan));
}

/* Takes a new true residual, to be held against the tolerance. */
static void set_residual(struct attempt *attempt, int column, double residual)
{
    struct progress *progress = &attempt->progress[column];
    attempt->problem->result[column].residual = progress->residual = residual;
    attempt->problem->result[column].missed_slices = 0;
    progress->goal = attempt->problem->tolerance[column];
    progress->is_on_slices = false;
}

static void rescale(struct attempt *attempt, int column)
{
    attempt->unscale[column] =
        attempt->progress[column].residual * attempt->problem->source_norm[column] / INNER_NORM;
    attempt->scale[column] = 1 / attempt->unscale[column];
}

static int check_normal(struct attempt *attempt, const struct columns *columns)
{
    struct problem *problem = attempt->problem;
    struct stage *stage = attempt->stage;
    const int first = first_parity(problem);
    double norm[MAX_COLUMNS];
    const int code = schur_normal_residual(&stage->exact_schur, norm, stage->normal_residual, stage->residual,
                                           problem->x + first, problem->b + first, problem->shift, columns);
    if (code)
        return code;
    FOR_EACH_COLUMN(c, columns) {
        set_residual(attempt, c, norm[c] / problem->source_norm[c]);
        judge(attempt, c);
    }
    return SUCCESS;
}

/* For columns that meet the tolerance. One that misses the bound on some slices goes on, with a lower goal
 * and with the residual on its open slices. Once the settled ones hold much of it, the Krylov method starts
 * afresh at each update, and the inner vectors' scale follows the tail down. */
static void check_slices(struct attempt *attempt, const struct columns *columns)
{
    struct stage *stage = attempt->stage;
    struct problem *problem = attempt->problem;
    const struct field *residual[2] = {NULL, NULL};
    struct columns unfinished = {0};
    residual[stage->plan.parity] = stage->residual;
    slice_meter_measure(&stage->meter, problem->form, residual, problem->x, problem->source_norm, columns);
    FOR_EACH_COLUMN(c, columns) {
        const struct slice_finding finding =
            slice_meter_judge(&stage->meter, c, problem->slice_bound, DBL_EPSILON);
        if (!finding.misses)
            continue;
        columns_add(&unfinished, c);
        problem->result[c].missed_slices = finding.misses;
        attempt->progress[c].residual = finding.open_residual;
        attempt->progress[c].goal = AIM_ON_SLICES * finding.open_residual / fmax(1, finding.excess);
        attempt->progress[c].is_on_slices = true;
        if (finding.settled_residual > HARMLESS_LOSS * finding.open_residual) {
            stage->krylov.column[c].restarts = stage->krylov.column[c].is_patient = true;
            rescale(attempt, c);
        }
    }
    slices_keep(&stage->meter.slices, stage->residual, stage->plan.parity, stage->meter.is_open, &unfinished);
}

/* On the other parity the residual is rounding only, so it is added when a column is about to stop. */
static int check_other_parity(struct attempt *attempt, const struct columns *stopping)
{
    struct problem *problem = attempt->problem;
    double there[MAX_COLUMNS];
    const int code = residual_on(attempt, !attempt->stage->plan.parity, NULL, there, stopping);
    FOR_EACH_COLUMN(c, stopping) {
        struct column_result *result = &problem->result[c];
        result->residual = hypot(result->residual, there[c]);
        if (result->verdict != CONVERGED)
            continue;
        set_residual(attempt, c, result->residual);
        judge(attempt, c);
        if (!(there[c] < problem->tolerance[c]))
            result->verdict = STALLED;
    }
    return code;
}

/* Completes x from its sites of the solver's parity, and judges its true residual. That is left in the stage,
 * in the normalisation of M. */
static int check(struct attempt *attempt, const struct columns *columns)
{
    struct stage *stage = attempt->stage;
    struct problem *problem = attempt->problem;
    if (stage->plan.normal)
        return check_normal(attempt, columns);
    const int parity = stage->plan.parity;
    double here[MAX_COLUMNS];
    hop_apply(&stage->exact,
              &(struct hop){!parity, &problem->x[!parity], &problem->x[parity],
                            problem->form == WHOLE ? &problem->b[!parity] : NULL, .term = INVERSE_ON_SUM},
              columns);
    const int code = residual_on(attempt, parity, stage->residual, here, columns);

    struct columns within_tolerance = {0}, stopping = {0};
    FOR_EACH_COLUMN(c, columns) {
        set_residual(attempt, c, here[c]);
        if (here[c] <= problem->tolerance[c])
            columns_add(&within_tolerance, c);
    }
    if (!code && problem->slice_bound > 0 && within_tolerance.count)
        check_slices(attempt, &within_tolerance);
    if (problem->form == SYMMETRIC)
        hop_apply(
            &stage->exact,
            &(struct hop){parity, stage->residual, .x = stage->residual, .term = TERM_ON_X, .negated = true},
            columns);
    FOR_EACH_COLUMN(c, columns) {
        judge(attempt, c);
        if (problem->result[c].verdict != UNDECIDED)
            columns_add(&stopping, c);
    }
    return code || !stopping.count || problem->form != WHOLE ? code : check_other_parity(attempt, &stopping);
}

/* What the inner iteration should lower a column's residual by. */
static double wanted_reduction(const struct attempt *attempt, int column)
{
    return AIM * attempt->progress[column].goal / attempt->progress[column].residual;
}

/* Hands the true residual to the Krylov method. S^+ r is small where r is slow to converge, and the errors of
 * low precision would swamp it, so it is formed in double. */
static int resume(struct attempt *attempt, const struct columns *columns)
{
    struct stage *stage = attempt->stage;
    struct krylov *krylov = &stage->krylov;
    if (stage->plan.method->normal_equations) {
        if (!stage->plan.normal) {
            schur_adopt_residual(&stage->exact_schur, stage->residual, columns);
            schur_apply(&stage->exact_schur,
                        &(struct product){stage->normal_residual, stage->residual, .adjoint = true}, columns);
        }
        for (int part = 0; part < schur_parts(&krylov->schur); part++)
            field_narrow(&krylov->r[part], attempt->scale, &stage->normal_residual[part], columns);
    } else {
        field_narrow(krylov->r, attempt->scale, stage->residual, columns);
        schur_adopt_residual(&krylov->schur, krylov->r, columns);
    }

    double reduction[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        reduction[c] = wanted_reduction(attempt, c);
    const int code = krylov_resume(krylov, reduction, columns);
    FOR_EACH_COLUMN(c, columns)
        progress_resume(&attempt->progress[c], krylov->column[c].restarts);
    return code;
}

static struct columns undecided_among(const struct attempt *attempt, const struct columns *columns,
                                      bool paused)
{
    struct columns list = {0};
    FOR_EACH_COLUMN(c, columns)
        if (attempt->problem->result[c].verdict == UNDECIDED &&
            attempt->stage->krylov.column[c].paused == paused)
            columns_add(&list, c);
    return list;
}

/* Tells the monitor of the slowest column, and the forecast of the geometric mean. Returns what the forecast
 * says, which knows nothing of slices. Until then, a Krylov column's true residual is taken to have fallen as
 * its iterated one has. */
static bool report_progress(const struct attempt *attempt, const struct columns *running)
{
    const struct problem *problem = attempt->problem;
    int iterations = 0, own_iterations = 0;
    double largest = 0, mean = 1;
    bool is_on_slices = false;
    FOR_EACH_COLUMN(c, running) {
        const struct krylov_column *column = &attempt->stage->krylov.column[c];
        is_on_slices |= attempt->progress[c].is_on_slices;
        const double residual = attempt->stage->plan.method && !attempt->progress[c].is_on_slices
                                    ? AIM * problem->tolerance[c] * sqrt(column->norm2 / column->goal_norm2)
                                    : problem->result[c].residual;
        if (problem->result[c].iterations > iterations) {
            iterations = problem->result[c].iterations;
            own_iterations = iterations - attempt->progress[c].first_iteration;
        }
        largest = fmax(largest, residual);
        mean *= pow(residual, 1.0 / running->count);
    }
    if (!running->count)
        return false;
    const bool yields = problem->forecast && !is_on_slices &&
                        forecast_favours_multigrid(problem->forecast, own_iterations, mean);
    if (!yields) /* or a cancellation would cut multigrid's set-up short */
        problem_report(problem, attempt->stage->inner.domain, iterations, largest);
    return yields;
}

static int iterate(struct attempt *attempt, const struct columns *columns)
{
    struct krylov *krylov = &attempt->stage->krylov;
    struct columns running = undecided_among(attempt, columns, false);
    attempt->yields = report_progress(attempt, &running);
    if (attempt->yields) {
        FOR_EACH_COLUMN(c, &running)
            krylov->column[c].paused = true;
        return SUCCESS;
    }
    for (int n = 0; n < UPDATE_PERIOD && running.count; n++) {
        device_mark(&krylov->domain->device, "iteration");
        const int code = krylov->method->step(krylov, &running);
        device_mark(&krylov->domain->device, NULL);
        if (code)
            return code;
        FOR_EACH_COLUMN(c, &running)
            krylov->column[c].paused |=
                ++attempt->problem->result[c].iterations >= attempt->problem->max_iterations ||
                krylov->domain->cancels;
        running = undecided_among(attempt, columns, false);
    }
    return SUCCESS;
}

static int begin(struct attempt *attempt, const struct columns *columns)
{
    FOR_EACH_COLUMN(c, columns) {
        attempt->progress[c] = progress_begin(attempt->problem->result[c].iterations);
        attempt->stage->krylov.column[c] = (struct krylov_column){.paused = true, .restarts = true};
    }
    const int code = check(attempt, columns);
    FOR_EACH_COLUMN(c, columns) {
        rescale(attempt, c);
        attempt->progress[c].start = attempt->progress[c].residual;
    }
    return code;
}

/* Adds the inner iteration's correction to the solution. */
static int update(struct attempt *attempt, struct field *correction, const struct columns *columns)
{
    struct stage *stage = attempt->stage;
    FOR_EACH_COLUMN(c, columns)
        attempt->problem->result[c].updates++;
    device_mark(stage->pool.device, "reliable update");
    if (stage->plan.normal && stage->plan.normal_form == WHOLE)
        field_absorb(&attempt->problem->x[EVEN], attempt->unscale, correction++, columns);
    field_absorb(&attempt->problem->x[stage->plan.parity], attempt->unscale, correction, columns);
    const int code = check(attempt, columns);
    device_mark(stage->pool.device, NULL);
    return code;
}

static int run_krylov(struct attempt *attempt, const struct columns *columns)
{
    struct krylov *krylov = &attempt->stage->krylov;
    int code = SUCCESS;
    krylov->shift = attempt->problem->shift;
    schur_combine(&krylov->schur, (struct combination){.out = krylov->x}, columns);
    while (!code && !attempt->yields && !krylov->domain->cancels) {
        struct columns paused = undecided_among(attempt, columns, true);
        if (paused.count)
            code = resume(attempt, &paused);
        if (code || !undecided_among(attempt, columns, false).count)
            break;
        code = iterate(attempt, columns);
        paused = undecided_among(attempt, columns, true);
        if (!code && paused.count)
            code = update(attempt, krylov->x, &paused);
    }
    return code;
}

/* GMRES restarts from the true residual when its basis is full, or its precision used up. */
static int run_flexible(struct attempt *attempt, const struct columns *columns)
{
    struct flexible *flexible = &attempt->stage->flexible;
    struct problem *problem = attempt->problem;
    const double deepest = attempt->stage->plan.precision == HALF ? 3e-4 : 3e-6;
    const struct domain *domain = attempt->stage->inner.domain;
    for (struct columns running;
         !domain->cancels && (running = undecided_among(attempt, columns, true)).count;) {
        struct gmres_goal goals[MAX_COLUMNS];
        report_progress(attempt, &running);
        FOR_EACH_COLUMN(c, &running) {
            progress_resume(&attempt->progress[c], true);
            goals[c] = (struct gmres_goal){fmax(deepest, wanted_reduction(attempt, c)),
                                           problem->max_iterations - problem->result[c].iterations};
            rescale(attempt, c);
        }
        field_narrow(flexible->gmres.basis, attempt->scale, attempt->stage->residual, &running);
        const int code = gmres_cycle(&flexible->gmres, &flexible->x, false, goals, &running);
        FOR_EACH_COLUMN(c, &running)
            problem->result[c].iterations = problem->max_iterations - goals[c].iterations;
        if (code || update(attempt, &flexible->x, &running))
            return domain->status->code;
    }
    return SUCCESS;
}

int stage_run(struct stage *stage, struct problem *problem, const struct columns *columns)
{
    struct attempt attempt = {.stage = stage, .problem = problem};
    device_mark(stage->pool.device, stage_method_name(&stage->plan));
    int code = begin(&attempt, columns);
    if (!code)
        code = (stage->plan.method ? run_krylov : run_flexible)(&attempt, columns);
    device_mark(stage->pool.device, NULL);
    return !code && stage->inner.domain->cancels ? problem_cancel(stage->inner.domain) : code;
}
