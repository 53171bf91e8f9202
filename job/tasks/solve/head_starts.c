#include "job/tasks/solve/head_starts.h"

#include "job/tasks/solve/actions.h"
#include "job/tasks/solve/set_up.h"
#include "solvers/multi_mass.h"

/* Multi-mass CG takes one colour at a time, and begins in double precision. Over a mass's three colours in
 * one batch with links of 16 bits, it costs this many solves at the lightest mass, and this many more for
 * each that it replaces. docs/staggered.md has the timings. */
#define COST_OF_LIGHTEST 4.0
#define COST_OF_SHIFT 0.25

/* CG's iterations go as 1 / mass. */
bool multi_mass_pays(const double *masses, int count, int parities)
{
    double apart = 0;
    for (int n = 0; n < count; n++)
        apart += masses[0] / masses[n];
    return parities * (COST_OF_LIGHTEST + COST_OF_SHIFT * apart) < apart;
}

static bool is_wanted(const struct sharing_solves *solves, int parities)
{
    double masses[MAX_SHARING_MASSES] = {0};
    if (solves->count < 2)
        return false;
    for (int n = 0; n < solves->count; n++)
        masses[n] = solve_spec_of(solves->solve[n])->action.mass;
    return solve_spec_of(solves->solve[0])->multi_mass == ALWAYS_MULTI_MASS ||
           multi_mass_pays(masses, solves->count, parities);
}

/* A start from other links is a poor one, and is made only on request. */
static bool may_join(const struct workshop *w, const struct task *leader, const struct task *solve)
{
    const struct solve_spec *spec = solve_spec_of(leader);
    return !solve->guess.path && !has_head_start(w, solve) &&
           (spec->multi_mass == ALWAYS_MULTI_MASS || may_share_links(spec, solve_spec_of(solve)));
}

/* A dry run takes it to be on one parity, which never needs less memory. */
static void find_parities(struct workshop *w, const struct task *source, bool has_parity[2])
{
    struct loan loan = borrow_quarks(object_of(w, source), ALL_COLUMNS);
    has_parity[EVEN] = is_dry(w);
    for (int parity = 0; parity < 2; parity++) {
        const struct field part = field_on(&loan.quarks, parity);
        if (slice_norms(w->norms[0], &part, 3, &w->context->domain) || is_dry(w))
            break;
        for (int t = 0; t < w->job->lattice[3]; t++)
            has_parity[parity] |= w->norms[0][t] > 0;
    }
    end_loan(&loan);
}

struct sharing_solves solves_to_start(struct workshop *w, const struct task *task)
{
    const struct sharing_solves none = {0};
    struct sharing_solves solves = none;
    if (solve_spec_of(task)->multi_mass == NEVER_MULTI_MASS || !may_join(w, task, task))
        return none;
    for (const struct task *later = task; later && later->operand[FIRST] == task->operand[FIRST];
         later = next_solve(w->job, later))
        if (solves.count < MAX_SHARING_MASSES && may_join(w, task, later))
            solves.solve[solves.count++] = later;
    if (!is_wanted(&solves, 1))
        return none;
    find_parities(w, task->operand[FIRST], solves.has_parity);
    const int parities = solves.has_parity[EVEN] + solves.has_parity[ODD];
    return parities && is_wanted(&solves, parities) ? solves : none;
}

/* Whatever CG has reached is nearer to the solution than zero is. */
static void add_solutions(struct workshop *w, const struct sharing_solves *solves,
                          struct multi_mass *multi_mass, struct column_range column)
{
    for (int n = 0; n < solves->count && !context_agree(w->context); n++) {
        struct object *object = object_of(w, solves->solve[n]);
        struct loan x = borrow_quarks(object, column);
        if (has_result(w)) {
            object->head_start.iterations[column.first] += multi_mass_add_solution(multi_mass, n, &x.quarks);
            object->is_worth_saving = w->report->has_work = true;
        }
        end_loan_with_changes(&x);
    }
}

static void start_column(struct workshop *w, const struct sharing_solves *solves,
                         struct multi_mass *multi_mass, struct column_range column)
{
    struct loan source = borrow_quarks(object_of(w, solves->solve[0]->operand[FIRST]), column);
    console_begin_solve(w->console);
    w->is_stopping = has_result(w) && multi_mass_run(multi_mass, &source.quarks) == CANCELLED;
    if (w->is_stopping)
        status_clear(&w->context->status);
    w->solving.history = NULL; /* it is that of the first column */
    end_loan(&source);
    add_solutions(w, solves, multi_mass, column);
}

static void start_parity(struct workshop *w, const struct sharing_solves *solves, int parity)
{
    const struct task *leader = solves->solve[0];
    const struct fermion *exact = w->solving.fermion;
    const struct solve_spec *spec = solve_spec_of(leader);
    struct multi_mass_plan plan = {
        .parity = parity, .count = solves->count, .options = options_of_solve(w, leader, &spec->solver)};
    watch_solver(w, &plan.options);
    for (int n = 0; n < solves->count; n++)
        plan.diagonal[n] = exact->diagonal / spec->action.mass * solve_spec_of(solves->solve[n])->action.mass;

    struct pool scratch = {.device = &w->context->domain.device};
    struct multi_mass *multi_mass = multi_mass_of(&scratch, exact, &plan);
    for (int c = 0; c < solved_columns(leader) && !context_agree(w->context) && !w->is_stopping; c++)
        start_column(w, solves, multi_mass, (struct column_range){.first = c, .count = 1});
    pool_release(&scratch);
}

void give_head_starts(struct workshop *w, const struct sharing_solves *solves)
{
    for (int n = 0; n < solves->count; n++) {
        if (n > 0) {
            new_quarks(w, solves->solve[n]);
            w->stop.bytes_to_save += propagator_bytes(w);
        }
        object_of(w, solves->solve[n])->head_start.masses = solves->count;
    }
    for (int parity = 0; parity < 2 && !context_agree(w->context) && !w->is_stopping; parity++)
        if (solves->has_parity[parity])
            start_parity(w, solves, parity);
}
