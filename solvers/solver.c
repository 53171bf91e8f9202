#include "solvers/solver.h"

#include "solvers/shifts.h"
#include "solvers/two_step.h"

#include <stdio.h>

/* Without vectors a CPU is bound by its arithmetic, to which unpacking only adds. */
static bool gains_by_packing(const struct device *device)
{
    return device->target != TARGET_SCALAR;
}

enum precision default_precision(const struct device *device)
{
    return gains_by_packing(device) ? HALF : SINGLE;
}

/* On a square, the error of 16-bit links is magnified by 1 / A^2. For HISQ it adds an eighth to the
 * iterations at mass 0.01 and a third at 0.004, and triples them at 0.0015. */
static enum precision first_precision(const struct solver_options *options, const struct fermion *exact)
{
    const double least_diagonal_for_half = 0.016;
    const bool is_too_light = exact->ops->square && fabs(exact->diagonal) < least_diagonal_for_half;
    return options->precision == HALF && !options->insists_on_precision && is_too_light ? SINGLE
                                                                                        : options->precision;
}

static bool allows_multigrid(const struct fermion *exact)
{
    return exact->ops->one_direction && exact->ops->stand_in;
}

/* The caller's, or else the solver's own. NULL, with the reason in `status`, if there can be none. */
static struct null_space *null_space_for(struct solver *solver, const struct fermion *exact,
                                         enum precision precision, struct status *status)
{
    if (!allows_multigrid(exact)) {
        status_fail(status, BAD_INPUT, "multigrid does not serve this action");
        return NULL;
    }
    if (solver->options.null_space)
        return solver->options.null_space;
    solver->own_null_space.plan.precision = precision;
    return multigrid_complete_plan(&solver->own_null_space.plan, exact->domain, status)
               ? NULL
               : &solver->own_null_space;
}

static void check_equations(const struct solver_options *options, const struct fermion *exact)
{
    struct status *status = exact->domain->status;
    if (exact->takes_only_cg && options->method != ANY_METHOD && options->method != WANTS_CG)
        status_fail(status, BAD_INPUT, "only CG suits domain-wall quarks: choose it, or auto");
    if (!exact->ops->square) {
        if (options->is_on_even_sites)
            status_fail(status, BAD_INPUT, "this action has its even-odd forms on the odd sites only");
        return;
    }
    if (options->method != ANY_METHOD && options->method != WANTS_CG)
        status_fail(status, BAD_INPUT, "only CG suits staggered quarks: choose it, or auto");
    if (options->equations == PLAIN_EQUATIONS && exact->diagonal == 0)
        status_fail(status, BAD_INPUT, "staggered quarks have no even-odd solve at mass 0: give a mass");
}

static void insist_on_cg_where_needed(struct solver_options *options, const struct fermion *exact)
{
    if (options->eigenspace && options->method != ANY_METHOD && options->method != WANTS_CG)
        status_fail(exact->domain->status, BAD_INPUT, "an eigenspace deflates only CG: choose that, or auto");
    if (exact->ops->square || exact->takes_only_cg || options->eigenspace)
        options->method = WANTS_CG;
    const bool allows_two_steps = options->equations == NORMAL_EQUATIONS && exact->is_gamma5_hermitian;
    if (options->equations == PLAIN_EQUATIONS || allows_two_steps)
        return;
    if (options->method != ANY_METHOD && options->method != WANTS_CG)
        status_fail(exact->domain->status, BAD_INPUT,
                    "shifts, and normal equations with a twisted mass, need QV_CG or QV_METHOD_AUTO");
    options->method = WANTS_CG;
}

static struct plan with_schwarz(struct plan plan, const struct solver_options *options,
                                const struct fermion *exact)
{
    struct status *status = exact->domain->status;
    plan.method = FLEXIBLE_GMRES;
    plan.preconditioning = SCHWARZ;
    plan.schwarz = options->schwarz;
    schwarz_complete_plan(&plan.schwarz, exact->domain, status);
    if (plan.precision == DOUBLE)
        status_fail(status, BAD_INPUT,
                    "Schwarz has no inner precision double; single would do, and gives the same accuracy");
    if (!exact->ops->on_blocks)
        status_fail(status, BAD_INPUT, "Schwarz does not serve this action");
    return plan;
}

static struct plan with_multigrid(struct plan plan, struct solver *solver, const struct fermion *exact)
{
    struct status *status = exact->domain->status;
    struct null_space *null_space = null_space_for(solver, exact, plan.precision, status);
    if (!null_space)
        return plan;
    if (solver->options.insists_on_precision && null_space->plan.precision != plan.precision)
        status_fail(status, BAD_INPUT, "the solver's precision differs from that of its multigrid set-up");
    return plan_with_multigrid(plan, null_space);
}

static bool is_on_square(const struct solver_options *options, const struct fermion *exact)
{
    return exact->ops->square && (options->equations == PLAIN_EQUATIONS || options->form != WHOLE);
}

/* That of the inner iteration. On a square, a solve with M takes the even sites, where most sources are. */
static int parity_for(const struct solver_options *options, const struct fermion *exact)
{
    if (options->form == WHOLE)
        return exact->ops->square ? EVEN : ODD;
    return options->is_on_even_sites ? EVEN : ODD;
}

/* Where the choice is free it begins with BiCGStab. A failure is left in the status. */
static struct plan first_plan(struct solver *solver, const struct fermion *exact)
{
    const struct solver_options *options = &solver->options;
    const struct plan plan = {.method = options->method == WANTS_CG ? CG : BICGSTAB,
                              .precision = first_precision(options, exact),
                              .compress_links = gains_by_packing(&exact->domain->device),
                              .is_on_square = is_on_square(options, exact),
                              .is_folded = exact->can_be_folded && options->equations == PLAIN_EQUATIONS,
                              .parity = parity_for(options, exact),
                              .max_columns = options->max_columns,
                              .is_normal =
                                  options->equations != PLAIN_EQUATIONS && options->method == WANTS_CG,
                              .normal_form = options->form,
                              .has_slices = options->slice_bound > 0,
                              .slice_direction = options->slice_direction};
    if (options->method == WANTS_SCHWARZ)
        return with_schwarz(plan, options, exact);
    if (options->method == WANTS_MULTIGRID)
        return with_multigrid(plan, solver, exact);
    return plan;
}

struct eigenspace_plan eigenspace_plan_for(const struct solver_options *options, const struct fermion *exact)
{
    if (exact->ops->square && !is_on_square(options, exact))
        status_fail(exact->domain->status, BAD_INPUT,
                    "an eigenspace of staggered quarks serves normal equations on one parity only");
    const bool has_own_form = options->equations != PLAIN_EQUATIONS && !exact->ops->square;
    const enum form usual_form = exact->can_be_folded ? FOLDED : SYMMETRIC;
    return (struct eigenspace_plan){.form = has_own_form ? options->form : usual_form,
                                    .parity = parity_for(options, exact)};
}

/* Collective. The eigenspace must be that of the map which the plan's CG works on. */
static void add_deflation(struct plan *plan, struct solver *solver, const struct fermion *exact)
{
    static const char *const forms[] = {"whole operator", "asymmetric Schur form", "symmetric Schur form",
                                        "folded Schur form"};
    static const char *const parities[] = {"even", "odd"};
    const struct eigenspace *eigenspace = solver->options.eigenspace;
    const struct eigenspace_plan *has = &eigenspace->plan;
    struct status *status = exact->domain->status;
    if (!eigenspace->is_complete)
        status_fail(status, BAD_INPUT, "the eigenspace is not complete: find its vectors first");
    if (comm_agree(&exact->domain->comm) || eigenspace_check_operator(eigenspace, exact))
        return;
    const struct eigenspace_plan needs = eigenspace_plan_for(&solver->options, exact);
    if (has->parity != needs.parity)
        status_fail(status, BAD_INPUT,
                    "the eigenspace is on the %s sites, and this solver needs one on the %s",
                    parities[has->parity], parities[needs.parity]);
    if (has->form != needs.form)
        status_fail(status, BAD_INPUT, "the eigenspace is of the %s, and this solver needs one of the %s",
                    forms[has->form], forms[needs.form]);
    plan->is_deflated = true;
    plan->deflation = deflation_of(&solver->pool, eigenspace, exact, plan->max_columns);
}

static void describe(struct solver *solver)
{
    const struct plan *plan = &solver->ladder.plan;
    char details[100] = "";
    if (plan->preconditioning == MULTIGRID) {
        const struct multigrid_plan *multigrid = &plan->null_space->plan;
        snprintf(details, sizeof details, " (%d levels, %d vectors, blocks of %d %d %d %d)",
                 multigrid->levels, multigrid->vectors, XYZT(multigrid->block[0]));
    } else if (plan->preconditioning == SCHWARZ) {
        snprintf(details, sizeof details, " (blocks of %d %d %d %d, %d cycles of %d steps)",
                 XYZT(plan->schwarz.block), plan->schwarz.cycles, plan->schwarz.steps);
    } else if (plan->is_deflated) {
        snprintf(details, sizeof details, " (deflated by %d vectors)",
                 plan->deflation->eigenspace->vectors.length);
    }
    snprintf(solver->description, sizeof solver->description, "%s%s, %s precision, %d-real links",
             plan_name(plan), details, precision_name(plan->precision), solver->ladder.link_reals);
}

int solver_create(struct solver *solver, const struct fermion *exact, const struct solver_options *given)
{
    struct domain *domain = exact->domain;
    const struct solver_options *options = &solver->options;
    *solver = (struct solver){.options = *given, .pool = {.device = &domain->device}};
    check_equations(options, exact);
    insist_on_cg_where_needed(&solver->options, exact);
    struct plan plan = first_plan(solver, exact);
    if (options->eigenspace)
        add_deflation(&plan, solver, exact);
    if (options->equations == NORMAL_EQUATIONS && !plan.is_normal)
        solver->two_step = two_step_of(&solver->pool, exact, options->form, options->max_columns);
    if (options->equations == SHIFTED_EQUATIONS && !options->uses_guess)
        solver->shifts = shifts_of(&solver->pool, exact, options->form, plan.parity, plan.precision != DOUBLE,
                                   plan.deflation, options->max_columns);
    if (comm_agree(&domain->comm) || ladder_create(&solver->ladder, exact, &plan))
        return domain->status->code;

    if (options->method == ANY_METHOD) {
        struct status ignored = {0}; /* a lattice or an action that allows no multigrid keeps BiCGStab */
        solver->ladder.candidate =
            null_space_for(solver, exact, plan.precision == DOUBLE ? SINGLE : plan.precision, &ignored);
    }
    const int solves_per_column = solver->two_step ? 2 : 1;
    solver->ladder.expected_columns = (int)fmin(1e9, (double)options->expected_columns * solves_per_column);
    describe(solver);
    return SUCCESS;
}

void solver_destroy(struct solver *solver)
{
    ladder_destroy(&solver->ladder);
    pool_release(&solver->pool);
    null_space_release(&solver->own_null_space);
}

struct problem *solver_pose(struct solver *solver, struct field *x, const struct field *b)
{
    const struct solver_options *options = &solver->options;
    solver->problem = (struct problem){.x = x,
                                       .b = b,
                                       .form = options->form,
                                       .is_on_even_sites = options->is_on_even_sites,
                                       .max_iterations = options->max_iterations,
                                       .slice_bound = options->slice_bound,
                                       .monitor = options->monitor,
                                       .monitor_user = options->monitor_user};
    for (int c = 0; c < MAX_COLUMNS; c++)
        solver->problem.tolerance[c] = options->tolerance;
    return &solver->problem;
}

static void improve(struct solver *solver, const struct columns *columns)
{
    if (solver->two_step) {
        two_step_improve(solver->two_step, &solver->ladder, &solver->problem, columns);
        return;
    }
    if (solver->shifts && shifts_approach(solver->shifts, &solver->problem, columns))
        return;
    ladder_improve(&solver->ladder, &solver->problem, columns);
}

int solver_solve(struct solver *solver, int count)
{
    struct domain *domain = solver->ladder.exact->domain;
    if (domain->device.dry)
        return ladder_count_memory(&solver->ladder);

    struct columns columns = first_columns(count);
    if (problem_begin(&solver->problem, domain, &columns, solver->options.uses_guess))
        return domain->status->code;
    improve(solver, &columns);
    describe(solver);
    return problem_finish(&solver->problem, domain, count);
}
