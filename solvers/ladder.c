#include "solvers/ladder.h"

#include "solvers/rehearsal.h"

static void release_first(struct ladder *ladder)
{
    stage_destroy(&ladder->first);
    ladder->has_first = false;
}

static bool is_first_up_to_date(const struct ladder *ladder)
{
    const struct null_space *null_space = ladder->plan.null_space;
    if (ladder->plan.preconditioning != MULTIGRID)
        return ladder->has_first;
    return ladder->has_first && null_space->ready && null_space->generation == ladder->generation;
}

/* Makes the first stage if it is missing, or its null space has changed. */
static int prepare_first(struct ladder *ladder)
{
    if (is_first_up_to_date(ladder))
        return SUCCESS;
    release_first(ladder);
    const int code = stage_create(&ladder->first, ladder->exact, &ladder->plan);
    if (code)
        return code;
    ladder->has_first = true;
    ladder->link_reals = ladder->first.parts.fermion->link_reals;
    if (ladder->plan.preconditioning == MULTIGRID)
        ladder->generation = ladder->plan.null_space->generation;
    return SUCCESS;
}

int ladder_create(struct ladder *ladder, const struct fermion *exact, const struct plan *plan)
{
    struct domain *domain = exact->domain;
    *ladder = (struct ladder){.exact = exact, .plan = *plan};
    if (plan->preconditioning == MULTIGRID && !domain->device.dry) {
        const double needed = peak_with_stage(exact, plan);
        if (!has_room_for(domain, needed))
            status_fail(
                domain->status, MACHINE_FAILED,
                "multigrid for %d columns needs %.0f bytes on each rank, more than there is; use more "
                "ranks or fewer columns",
                plan->max_columns, needed);
    }
    return comm_agree(&domain->comm) ? domain->status->code : prepare_first(ladder);
}

void ladder_destroy(struct ladder *ladder)
{
    release_first(ladder);
}

static struct columns with_verdict(const struct problem *problem, enum verdict verdict,
                                   const struct columns *columns)
{
    struct columns chosen = {0};
    FOR_EACH_COLUMN(c, columns)
        if (problem->result[c].verdict == verdict)
            columns_add(&chosen, c);
    return chosen;
}

/* A solution with a larger residual than zero has is no start. */
static void forget_diverged(struct problem *problem, const struct columns *stalled)
{
    struct columns diverged = {0};
    FOR_EACH_COLUMN(c, stalled)
        if (!(problem->result[c].residual < 1))
            columns_add(&diverged, c);
    field_zero(problem->x, &diverged);
}

/* ---- The first stage ---- */

/* Makes the candidate's multigrid the first stage, if it fits in place of the present one. There is no second
 * try. */
static int change_over(struct ladder *ladder, const struct forecast *forecast)
{
    struct domain *domain = ladder->exact->domain;
    const struct plan plan = plan_with_multigrid(ladder->plan, ladder->candidate);
    const double freed = (double)pool_device_bytes(&ladder->first.pool);
    const double needed = fmax(peak_with_stage(ladder->exact, &plan) - freed, domain->peak_with_multigrid);
    ladder->candidate = NULL;
    if (has_room_for(domain, needed)) {
        status_log(domain->status, LOG_INFO,
                   "auto goes over to multigrid: after %d iterations, %s would need about %.0f more for %d "
                   "columns, and multigrid costs as much as %.0f",
                   forecast->iterations[forecast->samples - 1], plan_name(&ladder->plan),
                   forecast->krylov_cost, forecast->columns, forecast->multigrid_cost);
        ladder->plan = plan;
        release_first(ladder);
    } else {
        status_log(domain->status, LOG_WARNING,
                   "multigrid would be faster, but needs %.0f bytes on each rank, more than there is",
                   needed);
    }
    return comm_agree(&domain->comm) ? domain->status->code : prepare_first(ladder);
}

static struct multigrid_costs costs_in(const struct domain *domain)
{
    struct machine machine = {.target = domain->device.target,
                              .is_gpu = device_is_gpu(&domain->device),
                              .local_sites = domain->geometry.volume,
                              .messages = NO_MESSAGES};
    if (domain->comm.size > 1)
        machine.messages = domain_queues_messages(domain) ? QUEUED_MESSAGES : MESSAGES_BY_HOST;
    return multigrid_costs(&machine);
}

static int run_first(struct ladder *ladder, struct problem *problem, const struct columns *columns)
{
    struct domain *domain = ladder->exact->domain;
    if (!ladder->candidate)
        return stage_run(&ladder->first, problem, columns);

    struct forecast forecast = {
        .tolerance = problem->tolerance[columns->index[0]],
        .width = columns->count,
        .columns = ladder->expected_columns > columns->count ? ladder->expected_columns : columns->count,
        .has_setup = ladder->candidate->ready,
        .costs = costs_in(domain)};
    problem->forecast = &forecast;
    const int code = stage_run(&ladder->first, problem, columns);
    problem->forecast = NULL;
    if (code)
        return code;

    struct columns left = with_verdict(problem, UNDECIDED, columns);
    if (left.count) {
        /* Multigrid is also the best hope for those that have stalled meanwhile. */
        const struct columns stalled = with_verdict(problem, STALLED, columns);
        forget_diverged(problem, &stalled);
        FOR_EACH_COLUMN(c, &stalled)
            columns_add(&left, c);
        return change_over(ladder, &forecast) ? domain->status->code
                                              : stage_run(&ladder->first, problem, &left);
    }
    if (forecast.multigrid_cost > 0)
        status_log(domain->status, LOG_INFO, "auto kept %s, as multigrid would not have repaid its set-up",
                   plan_name(&ladder->plan));
    return SUCCESS;
}

/* ---- The safer stages ---- */

/* They take the place of the first. A column in double CG needs three times as much memory as one in half
 * precision, so they work on a third of the batch at a time. */
static struct plan narrowed_for_rescue(struct plan plan)
{
    plan.max_columns = (plan.max_columns + 2) / 3;
    return plan;
}

/* Runs some columns as a problem of their own, whose column 0 is `first`. */
static int run_part(struct stage *stage, struct problem *problem, int first, const struct columns *own)
{
    const bool shares_source = field_columns(problem->b) == 1;
    struct field x = field_from_column(problem->x, first);
    const struct field b = field_from_column(problem->b, shares_source ? 0 : first);
    struct problem part = *problem;
    part.x = &x;
    part.b = &b;
    FOR_EACH_COLUMN(c, own) {
        part.tolerance[c] = problem->tolerance[first + c];
        part.shift[c] = problem->shift[first + c];
        part.source_norm[c] = problem->source_norm[first + c];
        part.result[c] = problem->result[first + c];
    }
    const int code = stage_run(stage, &part, own);
    FOR_EACH_COLUMN(c, own)
        problem->result[first + c] = part.result[c];
    return code;
}

/* Runs the listed columns through a new stage, which may be narrower than the problem. */
static int run_in_parts(const struct fermion *exact, const struct plan *plan, struct problem *problem,
                        const struct columns *columns)
{
    struct stage stage;
    int code = stage_create(&stage, exact, plan);
    for (int first = 0; first < MAX_COLUMNS && !code; first += plan->max_columns) {
        struct columns own = {0};
        FOR_EACH_COLUMN(c, columns)
            if (c >= first && c < first + plan->max_columns)
                columns_add(&own, c - first);
        if (own.count)
            code = run_part(&stage, problem, first, &own);
    }
    stage_destroy(&stage);
    return code;
}

static int rescue(struct ladder *ladder, struct problem *problem, const struct columns *columns)
{
    const struct status *status = ladder->exact->domain->status;
    struct plan plan = narrowed_for_rescue(ladder->plan);
    for (;;) {
        const struct columns stalled = with_verdict(problem, STALLED, columns);
        const struct plan tried = plan;
        if (!stalled.count || !plan_make_safer(&plan))
            return SUCCESS;

        const struct column_result *example = &problem->result[stalled.index[0]];
        status_log(status, LOG_WARNING,
                   "%s in %s precision stalled on %d of %d columns (column %d at residual %.2e after %d "
                   "iterations); going on with %s in %s precision",
                   plan_name(&tried), precision_name(tried.precision), stalled.count, columns->count,
                   stalled.index[0], example->residual, example->iterations, plan_name(&plan),
                   precision_name(plan.precision));
        forget_diverged(problem, &stalled);
        release_first(ladder);
        if (run_in_parts(ladder->exact, &plan, problem, &stalled))
            return status->code;
    }
}

int ladder_improve(struct ladder *ladder, struct problem *problem, const struct columns *columns)
{
    if (columns->count && !prepare_first(ladder) && !run_first(ladder, problem, columns))
        rescue(ladder, problem, columns);
    ladder->expected_columns =
        ladder->expected_columns > columns->count ? ladder->expected_columns - columns->count : 0;
    return ladder->exact->domain->status->code;
}

int ladder_count_memory(struct ladder *ladder)
{
    if (ladder->is_counted)
        return SUCCESS;
    ladder->is_counted = true;
    release_first(ladder);
    if (ladder->candidate) {
        ladder->plan = plan_with_multigrid(ladder->plan, ladder->candidate);
        prepare_first(ladder);
        release_first(ladder);
    }

    struct plan plan = narrowed_for_rescue(ladder->plan);
    while (plan_make_safer(&plan)) {
        struct stage stage;
        stage_create(&stage, ladder->exact, &plan);
        stage_destroy(&stage);
    }
    return prepare_first(ladder);
}
