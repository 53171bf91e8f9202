#include "api/solver.h"

#include "api/multigrid.h"
#include "solvers/krylov/multishift.h"
#include "solvers/two_step.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(QV_CONVERGED == (int)CONVERGED && QV_STALLED == (int)STALLED &&
                   QV_OUT_OF_ITERATIONS == (int)OUT_OF_ITERATIONS,
               "public and private verdicts are the same numbers");

struct qv_solver {
    qv_context *context;
    double number; /* see next_number */
    qv_solver_options options;
    struct solver solver;
    struct two_step two_step;     /* for QV_NORMAL without CG */
    struct multishift multishift; /* for QV_SHIFTED without guesses */
    struct problem problem;
    struct null_space own_space;
    char description[160];
};

static bool is_tolerance(qv_context *context, double tolerance)
{
    return require(context, tolerance > 0 && tolerance < 1, "a tolerance must be between 0 and 1");
}

static bool are_valid(qv_context *context, const qv_solver_options *options)
{
    return require(context, options->columns >= 1 && options->columns <= MAX_COLUMNS,
                   "a solver must have from 1 to QV_MAX_COLUMNS columns") &&
           require(context, (unsigned)options->method <= QV_MULTIGRID, "the method is unknown") &&
           require(context, (unsigned)options->precision <= QV_HALF, "the precision is unknown") &&
           require(context,
                   (unsigned)options->form <= QV_SCHUR_SYMMETRIC &&
                       (unsigned)options->equations <= QV_SHIFTED,
                   "the form or the equations are unknown") &&
           require(context, (unsigned)options->stop <= QV_STOP_SLICES,
                   "the criterion for stopping is unknown") &&
           require(context, options->stop != QV_STOP_SLICES || options->equations == QV_PLAIN,
                   "QV_STOP_SLICES needs the equations QV_PLAIN") &&
           require(context, options->slice_direction >= -1 && options->slice_direction < 4,
                   "the slice direction must be from -1 to 3") &&
           is_tolerance(context, options->tolerance) &&
           require(context, options->max_iterations > 0, "the iteration limit must be positive") &&
           require(context, !options->multigrid || options->multigrid->context == context,
                   "the multigrid set-up belongs to another context");
}

/* The caller's, or else the solver's own. NULL, with the reason in `status`, if this lattice allows none. */
static struct null_space *null_space_for(qv_solver *self, enum precision precision, struct status *status)
{
    if (self->options.multigrid)
        return &self->options.multigrid->space;
    self->own_space.plan.precision = precision;
    return multigrid_complete_plan(&self->own_space.plan, &self->context->domain, status) ? NULL
                                                                                          : &self->own_space;
}

static void insist_on_cg_where_needed(qv_solver *self, const qv_operator *op)
{
    qv_solver_options *options = &self->options;
    if (options->equations == QV_PLAIN || (options->equations == QV_NORMAL && op->dirac.action.twist == 0))
        return;
    require(self->context, options->method <= QV_CG,
            "shifts, and normal equations with a twisted mass, need QV_CG or QV_METHOD_AUTO");
    options->method = QV_CG;
}

static bool takes_two_steps(const qv_solver_options *options)
{
    return options->equations == QV_NORMAL && options->method != QV_CG;
}

static bool shares_products(const qv_solver_options *options)
{
    return options->equations == QV_SHIFTED && !options->use_guess;
}

double slice_bound_of(const qv_solver_options *options)
{
    if (options->stop == QV_STOP_LATTICE || options->equations != QV_PLAIN)
        return 0;
    return options->stop == QV_STOP_SLICES ? options->tolerance : sqrt(options->tolerance);
}

int slice_direction_of(const qv_solver_options *options, const qv_operator *op)
{
    return options->slice_direction < 0 ? op->time_direction : options->slice_direction;
}

static struct stage_plan plan_of(qv_solver *self, const qv_operator *op)
{
    qv_context *context = self->context;
    const qv_solver_options *options = &self->options;
    struct stage_plan plan = {NULL,
                              precision_of(context, options->precision),
                              context->domain.device.target != TARGET_SCALAR,
                              ODD,
                              .max_columns = options->columns,
                              .normal = options->equations != QV_PLAIN && options->method == QV_CG,
                              .normal_form = (enum form)options->form,
                              .has_slices = slice_bound_of(options) > 0,
                              .slice_direction = slice_direction_of(options, op)};
    if (options->method == QV_MULTIGRID) {
        plan.space = null_space_for(self, plan.precision, &context->status);
        require(context, !plan.space || !options->precision || plan.space->plan.precision == plan.precision,
                "the solver's precision differs from that of its multigrid set-up");
        plan.precision = plan.space ? plan.space->plan.precision : plan.precision;
    } else if (options->method == QV_SCHWARZ) {
        plan.schwarz = schwarz_plan_of(context, &options->schwarz);
        schwarz_complete_plan(&plan.schwarz, &context->domain, &context->status);
        require(context, plan.precision != DOUBLE,
                "Schwarz has no inner precision double; single would do, and gives the same accuracy");
    } else {
        plan.method = options->method == QV_CG ? &cg_method : &bicgstab_method;
    }
    return plan;
}

static void describe(qv_solver *self)
{
    const struct stage_plan *plan = &self->solver.plan;
    char details[100] = "";
    if (plan->space)
        snprintf(details, sizeof details, " (%d levels, %d vectors, blocks of %d %d %d %d)",
                 plan->space->plan.levels, plan->space->plan.vectors, XYZT(plan->space->plan.block[0]));
    else if (!plan->method)
        snprintf(details, sizeof details, " (blocks of %d %d %d %d, %d cycles of %d steps)",
                 XYZT(plan->schwarz.block), plan->schwarz.cycles, plan->schwarz.steps);
    snprintf(self->description, sizeof self->description, "%s%s, %s precision, %d-real links",
             stage_method_name(plan), details, precision_name(plan->precision),
             self->solver.has_two_rows ? 12 : 18);
}

static void open_solver(qv_solver *self, const qv_operator *op)
{
    const qv_solver_options *options = &self->options;
    self->number = next_number(self->context);
    insist_on_cg_where_needed(self, op);
    const struct stage_plan plan = plan_of(self, op);
    if (takes_two_steps(options))
        two_step_create(&self->two_step, &op->dirac, plan.normal_form, options->columns);
    if (shares_products(options))
        multishift_create(&self->multishift, &op->dirac, plan.normal_form, plan.precision != DOUBLE,
                          options->columns);
    if (agreed(self->context) || solver_create(&self->solver, &op->dirac, &plan))
        return;
    if (self->options.method == QV_METHOD_AUTO)
        self->solver.candidate =
            null_space_for(self, plan.precision == DOUBLE ? SINGLE : plan.precision, &(struct status){0});
    self->solver.expected_columns =
        (int)fmin(1e9, (double)options->expected_columns * (1 + takes_two_steps(options)));
    describe(self);
}

qv_status qv_solver_create(const qv_operator *op, const qv_solver_options *options, qv_solver **solver)
{
    if (solver)
        *solver = NULL;
    if (!op || !begin_call(op->context))
        return QV_BAD_INPUT;
    qv_context *context = op->context;
    qv_solver_options own = QV_SOLVER_OPTIONS_INIT;
    qv_solver *self = NULL;
    if (require(context, solver, "the place for the solver is NULL") &&
        take_struct(context, &own, sizeof own, options, "qv_solver_options") && are_valid(context, &own))
        self = allocate_handle(&context->status, sizeof *self);
    if (self) {
        self->context = context;
        self->options = own;
    }
    if (!AGREED_ON(context, "the operator or the multigrid set-up", op->number,
                   own.multigrid ? own.multigrid->number : 0) &&
        !AGREED_ON(context, "the solver's options", own.columns, own.method, own.precision, own.tolerance,
                   own.max_iterations, !own.use_guess, SCHWARZ_VALUES(own.schwarz), own.form, own.equations,
                   (double)own.expected_columns, own.stop, own.slice_direction) &&
        self)
        open_solver(self, op);
    if (context->status.code)
        qv_solver_destroy(self);
    else if (solver)
        *solver = self;
    return end_call(context);
}

void qv_solver_destroy(qv_solver *solver)
{
    if (!solver)
        return;
    solver_destroy(&solver->solver);
    two_step_destroy(&solver->two_step);
    multishift_destroy(&solver->multishift);
    null_space_release(&solver->own_space);
    end_call(solver->context);
    free(solver);
}

const char *qv_solver_describe(const qv_solver *solver)
{
    return solver ? solver->description : "";
}

/* Forgets the last solve. */
static bool pose_problem(qv_context *context, qv_solver *solver, qv_field *x, const qv_field *b, bool shifted)
{
    if (!require(context, solver, "the solver is NULL"))
        return false;
    const qv_solver_options *options = &solver->options;
    solver->problem = (struct problem){x ? x->parity : NULL,
                                       b ? b->parity : NULL,
                                       (enum form)options->form,
                                       .max_iterations = options->max_iterations,
                                       .slice_bound = slice_bound_of(options),
                                       .monitor = options->monitor,
                                       .monitor_user = options->monitor_user};
    for (int c = 0; c < MAX_COLUMNS; c++)
        solver->problem.tolerance[c] = options->tolerance;
    return require(context, shifted == (options->equations == QV_SHIFTED),
                   "qv_solve_shifted and the equations QV_SHIFTED go only with each other") &&
           require_field_pair(context, x, b) &&
           (shifted ? require(context, width_of(b) == 1, "the source of a shifted solve must have one column")
                    : require(context, width_of(x) == width_of(b), "the two fields differ in width")) &&
           require(context, width_of(x) <= options->columns, "the fields are wider than the solver");
}

static void solve_problem(qv_solver *solver, int width)
{
    struct domain *domain = &solver->context->domain;
    struct problem *problem = &solver->problem;
    struct columns columns = first_columns(width);
    if (domain->device.dry)
        solver_count_memory(&solver->solver);
    if (domain->device.dry || problem_begin(problem, domain, &columns, solver->options.use_guess))
        return;
    if (takes_two_steps(&solver->options))
        two_step_improve(&solver->two_step, &solver->solver, problem, &columns);
    else if (!shares_products(&solver->options) || !multishift_run(&solver->multishift, problem, &columns))
        solver_improve(&solver->solver, problem, &columns);
    problem_finish(problem, domain, width);
    describe(solver);
}

qv_status qv_solve(qv_solver *solver, qv_field *x, const qv_field *b)
{
    qv_context *context = solver ? solver->context : context_of_fields(x, b);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool posed = pose_problem(context, solver, x, b, false);
    if (!AGREED_ON(context, "the solver", solver ? solver->number : 0) &&
        !AGREED_ON(context, "the fields' width", width_of(x)) && posed && solver)
        solve_problem(solver, width_of(x));
    return end_call(context);
}

qv_status qv_solve_shifted(qv_solver *solver, qv_field *x, const qv_field *b, const double *shifts,
                           const double *tolerances)
{
    qv_context *context = solver ? solver->context : context_of_fields(x, b);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    double shared[2][MAX_COLUMNS] = {0};
    const bool posed =
        pose_problem(context, solver, x, b, true) && require(context, shifts, "the shifts are NULL");
    for (int c = 0; posed && shifts && c < width_of(x); c++) {
        struct problem *problem = &solver->problem;
        shared[0][c] = problem->shift[c] = shifts[c];
        shared[1][c] = problem->tolerance[c] = tolerances ? tolerances[c] : problem->tolerance[c];
        require(context, shifts[c] >= 0 && isfinite(shifts[c]), "a shift must be finite, and not negative");
        is_tolerance(context, problem->tolerance[c]);
    }
    if (!AGREED_ON(context, "the solver", solver ? solver->number : 0) &&
        !agreed_on(context, "the shifts or their tolerances", (const double *)shared, 2 * MAX_COLUMNS) &&
        posed)
        solve_problem(solver, width_of(x));
    return end_call(context);
}

void qv_solver_result(const qv_solver *solver, int column, qv_result *result)
{
    const bool exists = solver && column >= 0 && column < MAX_COLUMNS;
    const struct column_result found = exists ? solver->problem.result[column] : (struct column_result){0};
    const qv_result own = {0, (qv_verdict)found.verdict, found.iterations, found.updates, found.residual};
    give_struct(result, &own, sizeof own);
}
