#include "job/tasks/solve/set_up.h"

#include "api/choices.h"
#include "job/plan/parameters.h"
#include "job/tasks/solve/actions.h"
#include "job/tasks/solve/deflating.h"

/* A resumed solve starts a new Krylov space, so a smaller gain than this might never add up. */
#define SAVED_FALL 0.1

/* The fifth dimension that is rebuilt for a solved column may miss the tolerance, but not by so much. */
#define NEARLY_SOLVED 100

/* A full history drops every other sample, and goes on at half the rate. */
static void remember(struct history *history, int iterations, double residual)
{
    if (history->count == HISTORY) {
        history->count = HISTORY / 2;
        for (int n = 0; n < history->count; n++) {
            history->iterations[n] = history->iterations[2 * n];
            history->residual[n] = history->residual[2 * n];
        }
        history->stride *= 2;
    }
    if (history->looks % history->stride == 0) {
        history->iterations[history->count] = iterations;
        history->residual[history->count] = residual;
        history->count++;
    }
    history->looks++;
}

/* The solver's monitor. */
static int watch(void *workshop, int iterations, double residual)
{
    struct workshop *w = workshop;
    if (w->solving.history)
        remember(w->solving.history, iterations, residual);
    console_progress(w->console, iterations, residual);
    if (iterations == 0) {
        w->solving.first_residual = residual;
        w->solving.only_revisits &= residual < NEARLY_SOLVED * w->solving.solver.options.tolerance;
    }
    const bool would_be_saved = keeps_progress(w) && !w->solving.is_streaming && !w->solving.only_revisits;
    if (residual < SAVED_FALL * w->solving.first_residual && would_be_saved)
        w->stop.has_progress = true;
    return stop_is_due(&w->stop);
}

void watch_solver(struct workshop *w, struct solver_options *options)
{
    options->monitor = watch;
    options->monitor_user = w;
}

/* A task that is verified needs an operator only for an audit. */
static bool will_solve(const struct task *task)
{
    return solver_of(task) && !task->is_skipped && (!task->is_verified || task->type->audit);
}

const struct task *next_solve(const struct job *job, const struct task *solve)
{
    for (const struct task *later = solve + 1; later < end_of_tasks(job); later++)
        if (will_solve(later))
            return later->operand[LINKS]->holder == solve->operand[LINKS]->holder ? later : NULL;
    return NULL;
}

int prepare_operator(struct workshop *w, const struct task *task)
{
    struct solving *s = &w->solving;
    struct context *context = w->context;
    if (s->fermion)
        return context_agree(context);
    s->width = has_walls(task) ? 1 : w->way.width; /* the slices of one column share the links already */
    while (solved_columns(task) % s->width != 0)
        s->width--;

    timers_switch(w->timers, SETTING_UP);
    const struct solve_spec *spec = solve_spec_of(task);
    s->pool.device = s->mass_pool.device = &context->domain.device;
    if (s->model) {
        s->fermion = action_type_of(spec)->with_mass(&s->mass_pool, s->model, spec->action.mass);
        return context_agree(context);
    }
    struct loan links = borrow_links_of(w, task, true);
    s->fermion = s->model = action_type_of(spec)->create(&s->pool, context, &links.links, spec);
    end_loan(&links);
    return context_agree(context);
}

/* The first solve on its links that could use multigrid gives it its options. Where the lattice allows none,
 * auto and Chroma's tuning hints do without. */
static int plan_null_space(struct workshop *w, const struct task *task, qv_solver_options *options)
{
    struct status *status = &w->context->status;
    const bool insists = options->method == QV_MULTIGRID && !w->job->is_chroma;
    qv_multigrid_options wanted = solve_spec_of(task)->multigrid;
    wanted.precision = options->precision == QV_DOUBLE && !insists ? QV_SINGLE : options->precision;
    w->solving.null_space.plan = multigrid_plan_of(&wanted, &w->context->domain);
    w->solving.has_null_space = !status->code;
    if (status->code != BAD_INPUT || insists)
        return status->code;

    const struct status refusal = *status;
    status_clear(status);
    if (options->method == QV_MULTIGRID) {
        xml_log(&w->job->xml, task->node, LOG_INFO, "BiCGStab runs, since %s", refusal.message);
        options->method = QV_BICGSTAB;
    }
    return SUCCESS;
}

/* Those that auto has to solve for on these links and at this mass, from this solve on. */
static int64_t expected_columns(const struct job *job, const struct task *task)
{
    int64_t columns = 0;
    for (const struct task *later = task; later; later = next_solve(job, later)) {
        const struct solve_spec *spec = solve_spec_of(later);
        if (spec->solver.method == QV_METHOD_AUTO && spec->action.mass == solve_spec_of(task)->action.mass)
            columns += spec->streamed_columns ? spec->streamed_columns : solved_columns(later);
    }
    return columns;
}

/* A later solve may take the solver over. */
static bool has_guess_to_come(const struct job *job, const struct task *task)
{
    for (const struct task *later = task; later; later = next_solve(job, later))
        if (later->guess.path || solve_spec_of(later)->multi_mass != NEVER_MULTI_MASS)
            return true;
    return false;
}

struct solver_options options_of_solve(const struct workshop *w, const struct task *task,
                                       const qv_solver_options *given)
{
    return solver_options_of(given, time_direction_of(&solve_spec_of(task)->action), &w->context->domain);
}

int prepare_solver(struct workshop *w, const struct task *task)
{
    struct solving *s = &w->solving;
    if (s->has_solver)
        return SUCCESS;
    const struct task *deflater = deflater_of(task);
    if (deflater && provide_eigenspace(w, deflater))
        return w->context->status.code;
    timers_switch(w->timers, SETTING_UP);
    qv_solver_options given = solve_spec_of(task)->solver;
    if (deflater)
        given.method = QV_CG;
    if (given.method == QV_METHOD_AUTO && w->counts_bicgstab_alone)
        given.method = QV_BICGSTAB;
    const bool may_use_multigrid = given.method == QV_METHOD_AUTO || given.method == QV_MULTIGRID;
    if (may_use_multigrid && !s->has_null_space && plan_null_space(w, task, &given))
        return w->context->status.code;

    given.columns = s->width;
    struct solver_options options = options_of_solve(w, task, &given);
    options.null_space = s->has_null_space ? &s->null_space : NULL;
    options.eigenspace = deflater ? &w->eigenspace.space : NULL;
    if (s->has_null_space) /* the solves on these links share its precision */
        options.insists_on_precision = false;
    options.expected_columns = expected_columns(w->job, task);
    options.uses_guess = has_guess_to_come(w->job, task);
    watch_solver(w, &options);
    if (!context_agree(w->context))
        s->has_solver = !solver_create(&s->solver, s->fermion, &options);
    return w->context->status.code;
}

static void release_spent_eigenspace(struct workshop *w, const struct task *next)
{
    for (const struct task *later = next; later && w->eigenspace.maker; later = next_solve(w->job, later))
        if (deflater_of(later) == w->eigenspace.maker)
            return;
    release_eigenspace(&w->eigenspace);
    w->stop.eigenspace_bytes = 0;
}

void put_away(struct workshop *w, const struct task *task)
{
    const struct task *next = next_solve(w->job, task);
    const bool goes_on = !w->context->status.code && !w->is_stopping;
    if (!next || !goes_on)
        solving_release(&w->solving);
    else if (w->way.keeps_solvers && solver_of(task) && have_same_set_up(task, next))
        return;
    else if (w->way.keeps_solvers && may_share_links(solve_spec_of(task), solve_spec_of(next)))
        solving_keep_links(&w->solving);
    else
        solving_keep_null_space_alone(&w->solving);
    if (goes_on)
        release_spent_eigenspace(w, next);
}
