#include "job/tasks/solve/batches.h"

#include "job/plan/parameters.h"
#include "job/tasks/solve/batch_audit.h"
#include "job/workshop/transfers.h"

#include <string.h>

/* A resumed solve starts a new Krylov space, so a smaller gain than this might never add up. */
#define SAVED_FALL 0.1

/* A full history drops every other sample, and goes on at half the rate. */
static void remember(struct history *history, int iterations, double residual)
{
    if (history->count == HISTORY) {
        for (history->count = 0; history->count < HISTORY / 2; history->count++) {
            history->iterations[history->count] = history->iterations[2 * history->count];
            history->residual[history->count] = history->residual[2 * history->count];
        }
        history->stride *= 2;
    }
    if (history->looks++ % history->stride)
        return;
    history->iterations[history->count] = iterations;
    history->residual[history->count++] = residual;
}

static int watch(void *user, int iterations, double residual)
{
    struct workshop *w = user;
    if (w->solving.history)
        remember(w->solving.history, iterations, residual);
    console_progress(w->console, iterations, residual);
    w->solving.first_residual = iterations ? w->solving.first_residual : residual;
    w->stop.has_progress |= residual < SAVED_FALL * w->solving.first_residual && keeps_progress(w);
    return stop_is_due(&w->stop);
}

/* The next solve that will run, if that has the same links; or else NULL. */
static const struct task *next_solve(const struct job *job, const struct task *solve)
{
    for (const struct task *later = solve + 1; later < end_of_tasks(job); later++)
        if (later->type == solve->type && !later->is_skipped)
            return later->operand[LINKS]->holder == solve->operand[LINKS]->holder ? later : NULL;
    return NULL;
}

/* The first solve on its links that could use multigrid gives it its options. Where the lattice allows none,
 * auto and Chroma's tuning hints do without. */
static int offer_multigrid(struct workshop *w, const struct task *task, qv_solver_options *options)
{
    qv_multigrid **multigrid = &w->solving.multigrid;
    qv_multigrid_options wanted = solve_spec_of(task)->multigrid;
    const bool insists = options->method == QV_MULTIGRID && !w->job->is_chroma;
    wanted.precision = options->precision == QV_DOUBLE && !insists ? QV_SINGLE : options->precision;
    const qv_status status = *multigrid ? QV_OK : qv_multigrid_create(w->context, &wanted, multigrid);
    if (status && (insists || status != QV_BAD_INPUT))
        return status;
    if (status && options->method == QV_MULTIGRID) {
        xml_log(&w->job->xml, task->node, LOG_INFO, "BiCGStab runs, since %s", qv_message(w->context));
        options->method = QV_BICGSTAB;
    }
    if (options->method == QV_MULTIGRID)
        options->precision = QV_PRECISION_AUTO;
    options->multigrid = *multigrid;
    for (const struct task *later = task; later; later = next_solve(w->job, later))
        if (solve_spec_of(later)->solver.method == QV_METHOD_AUTO &&
            solve_spec_of(later)->action.mass == solve_spec_of(task)->action.mass)
            options->expected_columns += solved_columns(later);
    return SUCCESS;
}

int prepare_operator(struct workshop *w, const struct task *task)
{
    struct solving *s = &w->solving;
    if (s->op)
        return SUCCESS;
    for (s->width = w->width; solved_columns(task) % s->width;)
        s->width--;
    timers_switch(w->timers, SETTING_UP);
    return qv_operator_create(object_of(w, task->operand[LINKS])->gauge, &solve_spec_of(task)->action,
                              &s->op) ||
           qv_field_create(w->context, s->width, &s->source) ||
           qv_field_create(w->context, s->width, &s->solution);
}

static int prepare_solver(struct workshop *w, const struct task *task)
{
    struct solving *s = &w->solving;
    qv_solver_options options = solve_spec_of(task)->solver;
    if (s->solver)
        return SUCCESS;
    for (const struct task *later = task; later; later = next_solve(w->job, later))
        s->takes_guesses |= later->guess.path != NULL;
    options.use_guess = s->takes_guesses;
    options.columns = s->width;
    options.monitor = watch;
    options.monitor_user = w;
    if (options.method == QV_METHOD_AUTO && w->counts_bicgstab_alone)
        options.method = QV_BICGSTAB;
    timers_switch(w->timers, SETTING_UP);
    if ((options.method == QV_METHOD_AUTO || options.method == QV_MULTIGRID) &&
        offer_multigrid(w, task, &options))
        return w->context->status.code;
    return qv_solver_create(s->op, &options, &s->solver);
}

/* A new field is zero. */
static int set_guess(struct workshop *w, double *const *guess)
{
    struct solving *s = &w->solving;
    if (guess)
        return qv_field_import(s->solution, (const void *const *)guess, NULL);
    qv_field_destroy(s->solution);
    return qv_field_create(w->context, s->width, &s->solution);
}

/* Solves for the columns of one batch, from `guess` or else from zero. The solution stays in the workshop's
 * field. */
static int solve_batch(struct workshop *w, double *const *source, double *const *guess, qv_result *results)
{
    struct solving *s = &w->solving;
    if (qv_field_import(s->source, (const void *const *)source, NULL) ||
        (s->takes_guesses && set_guess(w, guess)))
        return w->context->status.code;
    console_begin_solve(w->console);
    w->is_stopping = qv_solve(s->solver, s->solution, s->source) == QV_CANCELLED;
    if (w->is_stopping)
        status_clear(&w->context->status);
    s->history = NULL;
    for (int c = s->width - 1; c >= 0; c--) {
        results[c] = (qv_result)QV_RESULT_INIT;
        qv_solver_result(s->solver, c, &results[c]);
        w->report->has_work |= results[c].iterations > 0;
        w->verdict = results[c].verdict == QV_CONVERGED ? w->verdict : results[c].verdict;
    }
    return w->context->status.code;
}

/* A job that fits only one column at a time must still fit when it is resumed, so it is counted as that. */
static bool starts_from_guess(const struct workshop *w, const struct task *task)
{
    return task->guess.path || (is_dry(w) && w->width == 1);
}

/* Whether the guess for a batch is good enough, which saves making a solver. */
static bool is_solved(struct workshop *w, const struct task *task, int first, qv_result *results)
{
    struct audit_finding findings[SPINOR] = {0};
    timers_switch(w->timers, MEASURING);
    if (!starts_from_guess(w, task) || audit_batch(w, task, first, (struct leniency){0}, findings) ||
        is_dry(w) || !all_pass(findings, w->solving.width, solve_spec_of(task)->solver.tolerance))
        return false;
    for (int c = 0; c < w->solving.width; c++)
        results[c] = (qv_result){sizeof *results, QV_CONVERGED, .residual = findings[c].residual};
    return true;
}

/* The batch from column `first` on. Only a guess needs the propagator to exist yet. */
static int solve_and_count(struct workshop *w, const struct task *task, int first,
                           struct solve_summary *summary)
{
    const struct solving *s = &w->solving;
    double *const *b = object_of(w, task->operand[FIRST])->propagator.column + first,
                  *const *x = object_of(w, task)->propagator.column + first;
    if (agreed(w->context) || prepare_solver(w, task))
        return w->context->status.code;
    if (!is_dry(w) && !*summary->solver)
        console_print(w->console, "solver:   %s, to %g%s\n", qv_solver_describe(s->solver),
                      solve_spec_of(task)->solver.tolerance,
                      solve_spec_of(task)->solver.stop == QV_STOP_SLICES ? " on each time slice" : "");
    const qv_context_info before = context_info(w);
    activity_add(&summary->traffic, -1, domain_activity(&w->context->domain));
    timers_switch(w->timers, SOLVING);
    solve_batch(w, b, task->guess.path ? x : NULL, summary->result + first);
    forgive_near_miss(w, task);
    summary->seconds += timers_switch(w->timers, MEASURING);

    const qv_context_info after = context_info(w);
    summary->flops += (after.flops - before.flops) * w->context->domain.comm.size;
    summary->transport = after.transport;
    summary->is_on_gpu = w->context->domain.device.target == TARGET_CUDA;
    activity_add(&summary->traffic, 1, domain_activity(&w->context->domain));
    snprintf(summary->solver, sizeof summary->solver, "%s", qv_solver_describe(s->solver));
    if (w->context->status.code == NOT_CONVERGED && s->width < SPINOR)
        status_locate(&w->context->status, "the batch from column %d on", first);
    return w->context->status.code;
}

static void complete(const struct workshop *w, const struct solve_spec *spec, double *const *x)
{
    const struct domain *domain = &w->context->domain;
    const int slices = domain->geometry.global[3], half = SPINOR / 2;
    double *inside = w->norms[0], *zeros = memset(w->norms[1], 0, slices * sizeof *zeros);
    for (int t = 0; t < slices; t++)
        inside[t] = t > 0 && t < slices - 1;
    for (int c = 0; c < half && spec->spins != ALL_SPINS; c++)
        if (spec->spins == UPPER_SPINS)
            column_combine(x[c + half], zeros, -1, x[c], domain);
        else
            column_combine(x[c], zeros, 1, x[c + half], domain);
    for (int c = 0; c < SPINOR && spec->action.open_time; c++)
        column_combine(x[c], inside, 0, NULL, domain);
}

static void take_guess(struct workshop *w, const struct task *task)
{
    struct field_header header;
    if (agreed(w->context) || is_dry(w) ||
        load_propagator(w, &object_of(w, task)->propagator, &task->guess, &header))
        return;
    console_print(w->console, "resumed:  from %s\n", task->guess.path);
    object_of(w, task)->is_saved = header.encoding.bytes == sizeof(double);
}

/* Whether a batch that has failed only ran out of iterations, and is nearer to the solution than zero is. */
static bool is_worth_saving(const struct workshop *w, const qv_result *results)
{
    bool has_gained = w->context->status.code == NOT_CONVERGED;
    for (int c = 0; c < w->solving.width; c++)
        has_gained &= results[c].verdict != QV_STALLED && results[c].residual < 1;
    return has_gained;
}

/* Moves the batch's solution into the propagator, which a failure that stands does not prevent. */
static void take_solution(struct workshop *w, const struct task *task, int first, bool is_last_use)
{
    struct status *status = &w->context->status;
    const struct status outcome = *status;
    struct object *object = object_of(w, task);
    status_clear(status);
    if (is_last_use) /* a single batch's result takes their room */
        release_all_but_the_solution(&w->solving, next_solve(w->job, task));
    if (!object->pool.blocks)
        new_propagator(w, task);
    object->is_saved = false;
    if (!agreed(w->context))
        qv_field_export(w->solving.solution, (void *const *)object->propagator.column + first, NULL);
    if (!status->code)
        *status = outcome;
}

int solve_task(struct workshop *w, const struct task *task, struct solve_summary *summary)
{
    struct solving *s = &w->solving;
    const struct solve_spec *spec = solve_spec_of(task);
    const int begin = first_solved_column(task), end = begin + solved_columns(task);
    const struct task *next = next_solve(w->job, task);
    const bool keeps = w->keeps_solvers && next && have_same_set_up(task, next);
    if (prepare_operator(w, task))
        return w->context->status.code;
    w->console->tolerance = spec->solver.tolerance;
    summary->history.stride = 1;
    s->history = &summary->history;
    if (starts_from_guess(w, task)) {
        new_propagator(w, task);
        take_guess(w, task);
    }
    for (int first = begin; first < end && !agreed(w->context) && !w->is_stopping; first += s->width) {
        qv_result *results = summary->result + first;
        if (is_solved(w, task, first, results))
            continue;
        const bool has_failed = solve_and_count(w, task, first, summary);
        if (!has_failed || is_worth_saving(w, results))
            take_solution(w, task, first,
                          has_failed || w->is_stopping || (first + s->width == end && !keeps));
        w->stop.has_progress |= !has_failed && !w->is_stopping && keeps_progress(w);
    }
    s->history = NULL;
    if (!keeps) {
        release_all_but_the_solution(s, next);
        qv_field_destroy(s->solution);
        s->solution = NULL;
    }
    comm_max(&w->context->domain.comm, &summary->traffic.halo_seconds, 1);
    comm_max(&w->context->domain.comm, &summary->traffic.sum_seconds, 1);
    if (!w->context->status.code && !is_dry(w))
        complete(w, spec, object_of(w, task)->propagator.column);
    return w->context->status.code;
}
