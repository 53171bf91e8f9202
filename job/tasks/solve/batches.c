#include "job/tasks/solve/batches.h"

#include "api/results.h"
#include "job/tasks/solve/batch_audit.h"
#include "job/tasks/solve/head_starts.h"
#include "job/tasks/solve/lifting.h"
#include "job/tasks/solve/set_up.h"
#include "job/workshop/transfers.h"

/* A job that fits only one column at a time must still fit when it is resumed, so it is counted as that. */
static bool starts_from_guess(const struct workshop *w, const struct task *task)
{
    return task->guess.path || (is_dry(w) && w->way.width == 1);
}

static void take_guess(struct workshop *w, const struct task *task)
{
    struct object *object = object_of(w, task);
    struct field_header header;
    if (load_propagator(w, object, &task->guess, &header) || is_dry(w))
        return;
    console_print(w->console, "resumed:  from %s\n", task->guess.path);
    object->is_worth_saving = true;
    object->is_saved = header.encoding.bytes == sizeof(double);
}

/* Whether the guess for a batch is good enough, which saves making a solver. Domain walls need one in any
 * case. */
static bool is_solved(struct workshop *w, const struct batch *batch, qv_result *results)
{
    const struct task *task = batch->solve;
    struct audit_finding findings[SPINOR] = {0};
    timers_switch(w->timers, MEASURING);
    const bool has_guess = starts_from_guess(w, task) || has_head_start(w, task);
    if (!has_guess || has_walls(task) || audit_batch(w, batch, (struct leniency){0}, findings) || is_dry(w))
        return false;
    if (!all_pass(findings, batch->columns.count, solve_spec_of(task)->solver.tolerance))
        return false;
    for (int c = 0; c < batch->columns.count; c++)
        results[c] =
            result_of_column(&(struct column_result){.verdict = CONVERGED, .residual = findings[c].residual});
    return true;
}

/* A cancellation is no failure: the workshop is then stopping. */
static void run_solver(struct workshop *w, struct batch *batch, qv_result *results)
{
    struct solving *s = &w->solving;
    console_begin_solve(w->console);
    const struct problem *problem = solver_pose(&s->solver, &batch->solution.quarks, &batch->source.quarks);
    w->is_stopping = solver_solve(&s->solver, batch->columns.count) == CANCELLED;
    if (w->is_stopping)
        status_clear(&w->context->status);
    s->history = NULL; /* it is that of the first batch */

    /* The job's verdict is that of the first column that has not converged. */
    for (int c = batch->columns.count - 1; c >= 0; c--) {
        results[c] = result_of_column(&problem->result[c]);
        w->report->has_work |= results[c].iterations > 0;
        if (results[c].verdict != QV_CONVERGED)
            w->verdict = results[c].verdict;
    }
}

/* The summary gains the work between these two calls. */
static void begin_counting(struct workshop *w, struct solve_summary *summary)
{
    const struct domain *domain = &w->context->domain;
    summary->flops -= domain->device.done.flops * domain->comm.size;
    activity_add(&summary->traffic, -1, domain_activity(domain));
    timers_switch(w->timers, SOLVING);
}

static void end_counting(struct workshop *w, struct solve_summary *summary)
{
    const struct domain *domain = &w->context->domain;
    summary->seconds += timers_switch(w->timers, MEASURING);
    activity_add(&summary->traffic, 1, domain_activity(domain));
    summary->flops += domain->device.done.flops * domain->comm.size;
}

static void solve_and_judge(struct workshop *w, struct batch *batch, struct solve_summary *summary)
{
    run_solver(w, batch, summary->result + batch->columns.first);
    forgive_near_miss(w, batch);
}

static void solve_in_five_dimensions(struct workshop *w, struct batch *batch, struct solve_summary *summary)
{
    struct lifted_batch lifted;
    if (!lift_batch(w, &lifted, batch))
        solve_and_judge(w, &lifted.batch, summary);
    lower_batch(w, &lifted, batch, summary->wall_correlators);
}

void solve_and_count(struct workshop *w, struct batch *batch, struct solve_summary *summary)
{
    const struct solve_spec *spec = solve_spec_of(batch->solve);
    const char *description = w->solving.solver.description;
    struct domain *domain = &w->context->domain;
    if (!is_dry(w) && !*summary->solver)
        console_print(w->console, "solver:   %s, to %g%s\n", description, spec->solver.tolerance,
                      spec->solver.stop == QV_STOP_SLICES ? " on each time slice" : "");

    begin_counting(w, summary);
    w->solving.only_revisits = has_walls(batch->solve) && batch->solve->guess.path;
    if (has_walls(batch->solve))
        solve_in_five_dimensions(w, batch, summary);
    else
        solve_and_judge(w, batch, summary);
    end_counting(w, summary);

    snprintf(summary->solver, sizeof summary->solver, "%s", description);
    if (domain->status->code == NOT_CONVERGED && batch->columns.count < job_shape(w->job).columns)
        status_locate(domain->status, "the batch from column %d on", batch->columns.first);
}

/* Whether a batch that has failed only ran out of iterations, and is nearer to the solution than zero is. */
static bool has_gained(int outcome, const qv_result *results, int count)
{
    bool has = outcome == NOT_CONVERGED;
    for (int c = 0; c < count; c++)
        has &= results[c].verdict != QV_STALLED && results[c].residual < 1;
    return has;
}

/* Ends the loans of a batch that the solver has worked on. A failure that stands does not prevent that, and a
 * column that is worse than zero does not spoil what may be saved of the others. */
static void keep_solutions(struct workshop *w, struct batch *batch, const qv_result *results)
{
    struct status *status = &w->context->status;
    const struct status outcome = *status;
    struct object *object = object_of(w, batch->solve);
    if (!outcome.code || has_gained(outcome.code, results, batch->columns.count)) {
        object->is_worth_saving = true;
        object->is_saved = false;
    }

    struct columns diverged = {0};
    for (int c = 0; c < batch->columns.count; c++)
        if (outcome.code == NOT_CONVERGED && !(results[c].residual < 1))
            columns_add(&diverged, c);
    if (outcome.code == NOT_CONVERGED)
        status_clear(status);
    field_zero(&batch->solution.quarks, &diverged);
    end_loan_with_changes(&batch->solution);
    end_loan(&batch->source);
    if (!context_agree(w->context))
        *status = outcome;
}

static void solve_batch(struct workshop *w, const struct task *task, int first, struct solve_summary *summary)
{
    struct batch batch = borrow_batch(w, task, first);
    qv_result *results = summary->result + first;
    summary->transport = (qv_transport)w->context->domain.transport;
    summary->is_on_gpu = device_is_gpu(&w->context->domain.device);
    if (context_agree(w->context) || is_solved(w, &batch, results) || context_agree(w->context) ||
        prepare_solver(w, task)) {
        end_batch(&batch);
        return;
    }
    solve_and_count(w, &batch, summary);
    keep_solutions(w, &batch, results);
    if (!w->context->status.code && !w->is_stopping && keeps_progress(w) && !w->solving.only_revisits)
        w->stop.has_progress = true;
}

/* See enum spins. */
static void copy_spins(struct field *propagator, enum spins solved)
{
    const struct columns half = first_columns(SPINOR / 2);
    struct field upper = *propagator, lower = field_from_column(propagator, SPINOR / 2);
    double complex minus_one[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &half)
        minus_one[c] = -1;
    if (solved == UPPER_SPINS)
        field_combine(&(struct combination){.out = &lower, .a = minus_one, .x = &upper}, &half);
    else
        field_copy(&upper, &lower, &half);
}

/* Fills in what the solver has no equations for. */
static void complete(struct workshop *w, const struct task *task)
{
    const struct solve_spec *spec = solve_spec_of(task);
    if (spec->spins == ALL_SPINS && !spec->action.open_time)
        return;
    struct loan loan = borrow_quarks(object_of(w, task), ALL_COLUMNS);
    if (spec->spins != ALL_SPINS)
        copy_spins(&loan.quarks, spec->spins);
    if (spec->action.open_time)
        clear_time_boundaries(&loan.quarks);
    end_loan_with_changes(&loan);
}

static void start_with_later_masses(struct workshop *w, const struct task *task,
                                    struct solve_summary *summary)
{
    const struct sharing_solves solves = solves_to_start(w, task);
    if (!solves.count)
        return;
    if (!is_dry(w))
        console_print(w->console, "solver:   multi-mass CG for %d masses from %s to %s\n", solves.count,
                      task->label[MASS_LABEL], solves.solve[solves.count - 1]->label[MASS_LABEL]);
    begin_counting(w, summary);
    give_head_starts(w, &solves);
    end_counting(w, summary);
}

/* Its time is that of the first mass alone. */
static void count_head_start(struct solve_summary *summary, const struct head_start *start)
{
    char refinement[sizeof summary->solver];
    memcpy(refinement, summary->solver, sizeof refinement);
    snprintf(summary->solver, sizeof summary->solver, "multi-mass CG for %d masses%s%.100s", start->masses,
             *refinement ? ", then " : "", refinement);
    for (int c = 0; c < SPINOR; c++)
        summary->result[c].iterations += start->iterations[c];
}

int solve_task(struct workshop *w, const struct task *task, struct solve_summary *summary)
{
    struct solving *s = &w->solving;
    const int begin = first_solved_column(task), end = begin + solved_columns(task);
    if (has_head_start(w, task))
        w->stop.bytes_to_save -= propagator_bytes(w); /* it now counts as the solve under way */
    else
        new_quarks(w, task);
    if (starts_from_guess(w, task))
        take_guess(w, task);
    if (context_agree(w->context) || prepare_operator(w, task))
        return w->context->status.code;

    w->console->tolerance = solve_spec_of(task)->solver.tolerance;
    summary->history.stride = 1;
    s->history = &summary->history;
    start_with_later_masses(w, task, summary);
    for (int first = begin; first < end && !context_agree(w->context) && !w->is_stopping; first += s->width)
        solve_batch(w, task, first, summary);
    s->history = NULL;
    put_away(w, task);
    if (has_head_start(w, task))
        count_head_start(summary, &object_of(w, task)->head_start);

    comm_max(&w->context->domain.comm, &summary->traffic.halo_seconds, 1);
    comm_max(&w->context->domain.comm, &summary->traffic.sum_seconds, 1);
    if (!context_agree(w->context))
        complete(w, task);
    return context_agree(w->context);
}
