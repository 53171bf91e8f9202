#include "solvers/stage.h"

#include "solvers/progress.h"

/* The inner iteration aims a little below the tolerance, so that the true residual seldom just misses it. A
 * slice's residual only roughly follows that of all open slices, so for those it aims well below. */
#define AIM 0.9
#define AIM_ON_SLICES 0.1

/* A search direction does not survive the loss of more than this share of its residual. */
#define HARMLESS_LOSS 0.01

/* The state of one stage_run. */
struct attempt {
    struct stage *stage;
    struct inner *inner;
    struct domain *domain;
    struct problem *problem;
    double scale[MAX_COLUMNS], unscale[MAX_COLUMNS]; /* of inner vectors against outer ones */
    struct progress progress[MAX_COLUMNS];
    double deflated_residual[MAX_COLUMNS]; /* the true one after the latest deflation, or 0 */
};

static int take_parts(struct stage *stage, const struct fermion *exact)
{
    const struct plan *plan = &stage->plan;
    const bool lacks_null_space = plan->preconditioning == MULTIGRID && !plan->null_space->ready;
    if (lacks_null_space && null_space_update(plan->null_space, exact))
        return exact->domain->status->code;
    if (assemble_inner(&stage->parts, &stage->pool, exact, plan))
        return exact->domain->status->code;
    equations_create(&stage->equations, &stage->pool, exact, plan);
    return comm_agree(&exact->domain->comm);
}

int stage_create(struct stage *stage, const struct fermion *exact, const struct plan *plan)
{
    struct domain *domain = exact->domain;
    const struct activity before = domain_activity(domain);
    *stage = (struct stage){.plan = *plan, .pool = {.device = &domain->device}};
    const int code = take_parts(stage, exact);
    activity_add(&domain->set_ups, 1, domain_activity(domain));
    activity_add(&domain->set_ups, -1, before);
    return code;
}

void stage_destroy(struct stage *stage)
{
    pool_release(&stage->pool);
    *stage = (struct stage){0};
}

/* ---- Judging the solution ---- */

/* Takes a new true residual, to be held against the tolerance. */
static void set_residual(struct attempt *attempt, int column, double residual)
{
    struct column_result *result = &attempt->problem->result[column];
    struct progress *progress = &attempt->progress[column];
    result->residual = progress->residual = residual;
    result->missed_slices = 0;
    progress->goal = attempt->problem->tolerance[column];
    progress->is_on_slices = false;
}

/* CG speeds up as it goes, and nothing is safer, so it may crawl. */
static void judge(struct attempt *attempt, int column)
{
    struct column_result *result = &attempt->problem->result[column];
    const bool may_crawl = attempt->stage->plan.method == CG;
    result->verdict = progress_judge(&attempt->progress[column], result->iterations,
                                     attempt->problem->max_iterations, may_crawl);
}

/* From now on, the column's present residual has the norm INNER_NORM in the inner iteration. */
static void rescale(struct attempt *attempt, int column)
{
    attempt->unscale[column] =
        attempt->progress[column].residual * attempt->problem->source_norm[column] / INNER_NORM;
    attempt->scale[column] = 1 / attempt->unscale[column];
}

/* For columns that meet the tolerance. One that misses the bound on some slices goes on, with a lower goal
 * and with the residual on its open slices. Once the settled ones hold much of it, the inner iteration starts
 * afresh at each update, and its scale follows the tail down. */
static void check_slices(struct attempt *attempt, const struct columns *columns)
{
    struct slice_finding findings[MAX_COLUMNS];
    equations_measure_slices(&attempt->stage->equations, attempt->problem, findings, columns);
    FOR_EACH_COLUMN(c, columns) {
        const struct slice_finding *finding = &findings[c];
        if (!finding->misses)
            continue;
        attempt->problem->result[c].missed_slices = finding->misses;
        attempt->progress[c].residual = finding->open_residual;
        attempt->progress[c].goal = AIM_ON_SLICES * finding->open_residual / fmax(1, finding->excess);
        attempt->progress[c].is_on_slices = true;
        if (finding->settled_residual > HARMLESS_LOSS * finding->open_residual) {
            attempt->inner->state[c].restarts = attempt->inner->state[c].is_patient = true;
            rescale(attempt, c);
        }
    }
}

/* For columns that are about to stop. No iteration can lower the other parity's residual. */
static int check_other_parity(struct attempt *attempt, const struct columns *columns)
{
    struct problem *problem = attempt->problem;
    double there[MAX_COLUMNS];
    const int code = equations_measure_other_parity(&attempt->stage->equations, problem, there, columns);
    FOR_EACH_COLUMN(c, columns) {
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

/* Measures the true residual, and gives a verdict on each column that should stop. */
static int check(struct attempt *attempt, const struct columns *columns)
{
    struct equations *equations = &attempt->stage->equations;
    struct problem *problem = attempt->problem;
    double residual[MAX_COLUMNS];
    if (equations_measure(equations, problem, residual, columns))
        return attempt->domain->status->code;

    struct columns within_tolerance = {0};
    FOR_EACH_COLUMN(c, columns) {
        set_residual(attempt, c, residual[c]);
        if (residual[c] <= problem->tolerance[c])
            columns_add(&within_tolerance, c);
    }
    if (problem->slice_bound > 0 && within_tolerance.count)
        check_slices(attempt, &within_tolerance);

    struct columns stopping = {0};
    FOR_EACH_COLUMN(c, columns) {
        judge(attempt, c);
        if (problem->result[c].verdict != UNDECIDED)
            columns_add(&stopping, c);
    }
    if (stopping.count && equations_reach_other_parity(equations, problem))
        return check_other_parity(attempt, &stopping);
    return SUCCESS;
}

/* ---- Deflation ---- */

/* Low modes are spread over the whole lattice, so a column that is working on its tails is left alone. */
static bool is_due_for_deflation(const struct attempt *attempt, int column)
{
    const struct plan *plan = &attempt->stage->plan;
    const struct progress *progress = &attempt->progress[column];
    const double last = attempt->deflated_residual[column];
    if (!plan->is_deflated || attempt->problem->result[column].verdict != UNDECIDED || progress->is_on_slices)
        return false;
    return deflation_helps(plan->deflation, attempt->problem->shift[column]) &&
           (last == 0 || progress->residual < DEFLATION_LIFETIME * last);
}

/* Corrects x in the low modes. The true residual is measured anew, so the pairs need not be exact. The
 * change is a small part of the residual, and CG keeps its direction. */
static int deflate_where_due(struct attempt *attempt, const struct columns *columns)
{
    static const bool in_no_tail[MAX_COLUMNS];
    struct stage *stage = attempt->stage;
    struct deflation *deflation = stage->plan.deflation;
    struct columns due = {0};
    FOR_EACH_COLUMN(c, columns)
        if (is_due_for_deflation(attempt, c))
            columns_add(&due, c);
    if (!due.count || attempt->domain->cancels)
        return SUCCESS;

    device_mark(&attempt->domain->device, "deflation");
    equations_hand_over(&stage->equations, attempt->problem, &stage->parts, &deflation->work, attempt->scale,
                        &due);
    deflation_correct(deflation, attempt->problem->shift, &due);
    equations_correct(&stage->equations, attempt->problem, attempt->unscale, &deflation->work, in_no_tail,
                      &due);
    const int code = check(attempt, &due);
    FOR_EACH_COLUMN(c, &due)
        attempt->deflated_residual[c] = attempt->progress[c].residual;
    device_mark(&attempt->domain->device, NULL);
    return code;
}

/* ---- The loop of solvers/krylov/inner.h ---- */

/* CG lowers the error in each iteration, but its residual may stand still while it finds the low modes. That
 * takes some multiple of the root of the condition number, which a square's mass bounds. */
static double longest_plateau(const struct attempt *attempt, int column)
{
    const struct fermion *fermion = attempt->stage->parts.fermion;
    if (!attempt->stage->plan.is_on_square)
        return 0;
    return 4 * fermion->norm_bound / hypot(fermion->diagonal, sqrt(attempt->problem->shift[column]));
}

static int begin(struct attempt *attempt, const struct columns *columns)
{
    attempt->inner->ops->begin(attempt->inner, columns);
    FOR_EACH_COLUMN(c, columns)
        attempt->progress[c] =
            progress_begin(attempt->problem->result[c].iterations, longest_plateau(attempt, c));
    equations_complete(&attempt->stage->equations, attempt->problem, columns);
    const int code = check(attempt, columns);
    FOR_EACH_COLUMN(c, columns) {
        rescale(attempt, c);
        attempt->progress[c].start = attempt->progress[c].residual;
    }
    return code ? code : deflate_where_due(attempt, columns);
}

static void resume(struct attempt *attempt, const struct columns *columns)
{
    struct inner *inner = attempt->inner;
    const struct problem *problem = attempt->problem;
    struct inner_goal goals[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        goals[c].reduction = AIM * attempt->progress[c].goal / attempt->progress[c].residual;
        goals[c].iterations = problem->max_iterations - problem->result[c].iterations;
        if (inner->ops->always_restarts)
            rescale(attempt, c);
    }
    equations_hand_over(&attempt->stage->equations, problem, &attempt->stage->parts, &inner->residual,
                        attempt->scale, columns);
    inner->ops->resume(inner, goals, columns);
}

/* Between two updates, the true residual is taken to fall as the iterated one does. */
static double estimated_residual(const struct attempt *attempt, int column)
{
    if (attempt->progress[column].is_on_slices)
        return attempt->problem->result[column].residual;
    return attempt->progress[column].residual * attempt->inner->state[column].fall;
}

/* Tells the forecast of the geometric mean of the residuals. Returns whether that favours multigrid, and else
 * tells the monitor of the slowest column; a cancellation would cut multigrid's set-up short. */
static bool report_progress(const struct attempt *attempt, const struct columns *running)
{
    const struct problem *problem = attempt->problem;
    int iterations = 0, own_iterations = 0;
    double largest = 0, mean = 1;
    bool is_on_slices = false; /* of which the forecast knows nothing */
    FOR_EACH_COLUMN(c, running) {
        const double residual = estimated_residual(attempt, c);
        largest = fmax(largest, residual);
        mean *= pow(residual, 1.0 / running->count);
        is_on_slices |= attempt->progress[c].is_on_slices;
        if (problem->result[c].iterations > iterations) {
            iterations = problem->result[c].iterations;
            own_iterations = iterations - attempt->progress[c].first_iteration;
        }
    }
    if (problem->forecast && !is_on_slices &&
        forecast_favours_multigrid(problem->forecast, own_iterations, mean))
        return true;
    problem_report(problem, attempt->domain, iterations, largest);
    return false;
}

static int iterate(struct attempt *attempt, const struct columns *running, const struct columns *resumed)
{
    struct problem *problem = attempt->problem;
    const int code = attempt->inner->ops->run(attempt->inner, running);
    FOR_EACH_COLUMN(c, running)
        problem->result[c].iterations = problem->max_iterations - attempt->inner->state[c].iterations_left;
    FOR_EACH_COLUMN(c, resumed)
        progress_resume(&attempt->progress[c], attempt->inner->state[c].has_restarted);
    return code;
}

/* x += correction, and a new true residual. */
static int update(struct attempt *attempt, const struct columns *columns)
{
    bool in_tail[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        attempt->problem->result[c].updates++;
        in_tail[c] = attempt->progress[c].is_on_slices;
    }
    device_mark(&attempt->domain->device, "reliable update");
    equations_correct(&attempt->stage->equations, attempt->problem, attempt->unscale,
                      &attempt->inner->correction, in_tail, columns);
    const int code = check(attempt, columns);
    device_mark(&attempt->domain->device, NULL);
    return code;
}

static struct columns undecided_among(const struct attempt *attempt, const struct columns *columns)
{
    struct columns undecided = {0};
    FOR_EACH_COLUMN(c, columns)
        if (attempt->problem->result[c].verdict == UNDECIDED)
            columns_add(&undecided, c);
    return undecided;
}

static struct columns paused_among(const struct attempt *attempt, const struct columns *columns)
{
    struct columns paused = {0};
    FOR_EACH_COLUMN(c, columns)
        if (attempt->inner->state[c].is_paused)
            columns_add(&paused, c);
    return paused;
}

static int take_turns(struct attempt *attempt, const struct columns *columns)
{
    const struct status *status = attempt->domain->status;
    while (!attempt->domain->cancels) {
        const struct columns running = undecided_among(attempt, columns);
        if (!running.count)
            break;
        const struct columns resuming = paused_among(attempt, &running);
        if (resuming.count)
            resume(attempt, &resuming);
        if (report_progress(attempt, &running))
            return update(attempt, &running); /* multigrid goes on from there */
        if (iterate(attempt, &running, &resuming))
            return status->code;
        const struct columns due = paused_among(attempt, &running);
        if (due.count && (update(attempt, &due) || deflate_where_due(attempt, &due)))
            return status->code;
    }
    return SUCCESS;
}

int stage_run(struct stage *stage, struct problem *problem, const struct columns *columns)
{
    struct inner *inner = stage->parts.inner;
    struct domain *domain = inner->linear->domain;
    struct attempt attempt = {.stage = stage, .inner = inner, .domain = domain, .problem = problem};
    device_mark(&domain->device, plan_name(&stage->plan));
    int code = begin(&attempt, columns);
    if (!code)
        code = take_turns(&attempt, columns);
    device_mark(&domain->device, NULL);
    return !code && domain->cancels ? problem_cancel(domain) : code;
}
