#include "solvers/solver.h"

/* The set-up's work space is given back before the stage takes its own. */
static int set_up(struct stage *stage, const struct dirac *exact, const struct stage_plan *plan)
{
    struct domain *domain = exact->domain;
    const struct activity before = domain_activity(domain);
    *stage = (struct stage){0};
    int code = plan->space && !plan->space->ready ? null_space_update(plan->space, exact) : SUCCESS;
    code = code ? code : stage_create(stage, exact, plan);
    activity_add(&domain->set_ups, 1, domain_activity(domain));
    activity_add(&domain->set_ups, -1, before);
    return code;
}

/* Collective. Whether a multigrid stage fits beside what is held now, less `freed`. It is counted by a dry
 * run of its own set-up; `needed` gets the bytes, on the GPU if there is one, or `at_least` if that is more.
 */
static bool multigrid_fits(const struct dirac *exact, const struct stage_plan *plan, double freed,
                           double at_least, double *needed)
{
    struct device *device = &exact->domain->device;
    device_wait(device, COMPUTE_STREAM);
    const struct device before = *device;
    const bool on_gpu = device_is_gpu(device);
    struct memory_use *use = on_gpu ? &device->gpu_use : &device->host_use;
    struct null_space stand_in = {.plan = plan->space->plan};
    struct stage_plan trial = *plan;
    struct stage stage;
    trial.space = plan->space->ready ? plan->space : &stand_in;
    device->dry = true;
    use->peak = use->now;
    set_up(&stage, exact, &trial);
    stage_destroy(&stage);
    null_space_release(&stand_in);
    *needed = fmax((double)use->peak - freed, at_least);
    *device = before;
    return comm_all(&exact->domain->comm, *needed <= (on_gpu ? device->gpu_room : device->host_room));
}

static void release_first(struct solver *solver)
{
    stage_destroy(&solver->first);
    solver->first = (struct stage){0};
    solver->has_first = false;
}

/* Makes the first stage if it is missing, or its null space has changed. */
static int prepare_first(struct solver *solver)
{
    const struct null_space *space = solver->plan.space;
    if (solver->has_first && (!space || (space->ready && space->generation == solver->generation)))
        return SUCCESS;
    release_first(solver);
    solver->has_first = !set_up(&solver->first, solver->exact, &solver->plan);
    solver->has_two_rows = solver->first.inner.two_rows;
    solver->generation = space ? space->generation : 0;
    return solver->exact->domain->status->code;
}

int solver_create(struct solver *solver, const struct dirac *exact, const struct stage_plan *plan)
{
    struct domain *domain = exact->domain;
    double needed;
    *solver = (struct solver){exact, .plan = *plan};
    if (plan->space && !domain->device.dry && !multigrid_fits(exact, plan, 0, 0, &needed))
        status_fail(domain->status, MACHINE_FAILED,
                    "multigrid for %d columns needs %.0f bytes on each rank, more than there is; use more "
                    "ranks or fewer columns",
                    plan->max_columns, needed);
    return comm_agree(&domain->comm) ? domain->status->code : prepare_first(solver);
}

void solver_destroy(struct solver *solver)
{
    stage_destroy(&solver->first);
}

static struct stage_plan multigrid_plan(const struct solver *solver)
{
    struct stage_plan plan = solver->plan;
    plan.method = NULL;
    plan.precision = solver->candidate->plan.precision;
    plan.parity = ODD;
    plan.space = solver->candidate;
    return plan;
}

/* Runs the first stage, and goes over to multigrid for good if the forecast favours that. */
static int run_first(struct solver *solver, struct problem *problem, const struct columns *columns)
{
    struct domain *domain = solver->exact->domain;
    const int expected =
        solver->expected_columns > columns->count ? solver->expected_columns : columns->count;
    struct forecast forecast = {problem->tolerance[columns->index[0]], columns->count, expected,
                                .has_setup = solver->candidate && solver->candidate->ready,
                                .costs =
                                    multigrid_costs(device_is_gpu(&domain->device), domain->geometry.volume)};
    problem->forecast = solver->candidate ? &forecast : NULL;
    const int code = stage_run(&solver->first, problem, columns);
    problem->forecast = NULL;
    struct columns left = {0};
    FOR_EACH_COLUMN(c, columns)
        if (problem->result[c].verdict == UNDECIDED)
            columns_add(&left, c);
    if (code || !solver->candidate)
        return code;
    if (!left.count) {
        if (forecast.multigrid_cost > 0)
            status_log(domain->status, LOG_INFO,
                       "auto kept %s, as multigrid would not have repaid its set-up",
                       stage_method_name(&solver->plan));
        return SUCCESS;
    }

    const struct stage_plan plan = multigrid_plan(solver);
    const double freed =
        (double)(pool_device_bytes(&solver->first.pool) + pool_device_bytes(&solver->first.inner.pool));
    double needed;
    solver->candidate = NULL;
    if (multigrid_fits(solver->exact, &plan, freed, domain->peak_with_multigrid, &needed)) {
        status_log(domain->status, LOG_INFO,
                   "auto goes over to multigrid: after %d iterations, %s would need about %.0f more for %d "
                   "columns, and multigrid costs as much as %.0f",
                   forecast.iterations[forecast.samples - 1], stage_method_name(&solver->plan),
                   forecast.krylov_cost, expected, forecast.multigrid_cost);
        solver->plan = plan;
        solver->has_first = false;
    } else {
        status_log(domain->status, LOG_WARNING,
                   "multigrid would be faster, but needs %.0f bytes on each rank, more than there is",
                   needed);
    }
    return comm_agree(&domain->comm) || prepare_first(solver) ? domain->status->code
                                                              : stage_run(&solver->first, problem, &left);
}

static bool choose_safer_plan(struct stage_plan *plan)
{
    if (!plan->method) {
        plan->method = &bicgstab_method;
        plan->precision = SINGLE;
        plan->space = NULL;
    } else if (plan->precision != DOUBLE) {
        plan->precision = plan->precision == HALF ? SINGLE : DOUBLE;
        plan->compress_links &= plan->precision != DOUBLE; /* whole links in double need no copy */
    } else if (plan->method != &cg_method) {
        plan->method = &cg_method;
    } else {
        return false;
    }
    return true;
}

/* The safer stages take the place of the first. A column in double CG needs three times as much memory as one
 * in half precision, so they work on a third of the batch at a time. */
static struct stage_plan narrowed_for_rescue(struct stage_plan plan)
{
    plan.max_columns = (plan.max_columns + 2) / 3;
    return plan;
}

/* Runs the listed columns through a stage that may be narrower than the problem. */
static int run_in_parts(struct stage *stage, struct problem *problem, const struct columns *columns)
{
    const int width = stage->plan.max_columns;
    int code = SUCCESS;
    for (int first = 0; first < MAX_COLUMNS && !code; first += width) {
        struct columns own = {0};
        FOR_EACH_COLUMN(c, columns)
            if (c >= first && c < first + width)
                columns_add(&own, c - first);
        if (!own.count)
            continue;
        struct field x[2], b[2];
        struct problem part = *problem;
        for (int parity = 0; parity < 2; parity++) {
            x[parity] = field_from_column(&problem->x[parity], first);
            b[parity] = field_from_column(&problem->b[parity], problem->b->view.columns == 1 ? 0 : first);
        }
        part.x = x;
        part.b = b;
        FOR_EACH_COLUMN(c, &own) {
            part.tolerance[c] = problem->tolerance[first + c];
            part.shift[c] = problem->shift[first + c];
            part.source_norm[c] = problem->source_norm[first + c];
            part.result[c] = problem->result[first + c];
        }
        code = stage_run(stage, &part, &own);
        FOR_EACH_COLUMN(c, &own)
            problem->result[first + c] = part.result[c];
    }
    return code;
}

/* Takes the stalled columns through the safer stages. */
static int rescue(struct solver *solver, struct problem *problem, const struct columns *columns)
{
    struct domain *domain = solver->exact->domain;
    struct stage_plan plan = narrowed_for_rescue(solver->plan);
    for (struct stage_plan tried = plan; choose_safer_plan(&plan); tried = plan) {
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
                   "iterations); going on with %s in %s precision",
                   stage_method_name(&tried), precision_name(tried.precision), stalled.count, columns->count,
                   stalled.index[0], example->residual, example->iterations, plan.method->name,
                   precision_name(plan.precision));
        for (int parity = 0; parity < 2; parity++)
            field_zero(&problem->x[parity], &diverged);
        release_first(solver);
        struct stage stage;
        int code = set_up(&stage, solver->exact, &plan);
        if (!code)
            code = run_in_parts(&stage, problem, &stalled);
        stage_destroy(&stage);
        if (code)
            return code;
    }
    return SUCCESS;
}

int solver_count_memory(struct solver *solver)
{
    if (solver->is_counted)
        return SUCCESS;
    solver->is_counted = true;
    if (solver->candidate) {
        solver->plan = multigrid_plan(solver);
        release_first(solver);
        prepare_first(solver);
    }
    release_first(solver);
    for (struct stage_plan plan = narrowed_for_rescue(solver->plan); choose_safer_plan(&plan);) {
        struct stage stage;
        set_up(&stage, solver->exact, &plan);
        stage_destroy(&stage);
    }
    return prepare_first(solver);
}

int solver_improve(struct solver *solver, struct problem *problem, const struct columns *columns)
{
    if (columns->count && !prepare_first(solver) && !run_first(solver, problem, columns))
        rescue(solver, problem, columns);
    solver->expected_columns -=
        solver->expected_columns > columns->count ? columns->count : solver->expected_columns;
    return solver->exact->domain->status->code;
}
