#include "solvers/solver.h"

#include "api/handles.h"

#include <stdio.h>
#include <stdlib.h>

_Static_assert(QV_CONVERGED == (int)CONVERGED && QV_STALLED == (int)STALLED &&
                   QV_OUT_OF_ITERATIONS == (int)OUT_OF_ITERATIONS,
               "public and private verdicts are the same numbers");

struct qv_solver {
    qv_context *context;
    qv_solver_options options;
    struct solver solver;
    struct problem problem;
    char description[80];
};

static bool are_valid(qv_context *context, const qv_solver_options *options)
{
    return require(context, options->columns >= 1 && options->columns <= MAX_COLUMNS,
                   "a solver must have from 1 to QV_MAX_COLUMNS columns") &&
           require(context, (unsigned)options->method <= QV_BICGSTAB, "the method is unknown") &&
           require(context, (unsigned)options->precision <= QV_HALF, "the precision is unknown") &&
           require(context, options->tolerance > 0 && options->tolerance < 1,
                   "the tolerance must be between 0 and 1") &&
           require(context, options->max_iterations > 0, "the iteration limit must be positive");
}

/* Without vectors a CPU is bound by its arithmetic, to which unpacking only adds. */
static struct stage_plan plan_of(const qv_solver_options *options, enum target target)
{
    const bool bound_by_memory = target != TARGET_SCALAR;
    const enum precision precisions[] = {[QV_PRECISION_AUTO] = bound_by_memory ? HALF : SINGLE,
                                         [QV_DOUBLE] = DOUBLE,
                                         [QV_SINGLE] = SINGLE,
                                         [QV_HALF] = HALF};
    return (struct stage_plan){.method = options->method == QV_CG ? &cg_method : &bicgstab_method,
                               .precision = precisions[options->precision],
                               .compress_links = bound_by_memory,
                               .parity = ODD,
                               .max_columns = options->columns};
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
    if (!agreed(context) && self) {
        const struct stage_plan plan = plan_of(&own, context->domain.device.target);
        self->context = context;
        self->options = own;
        solver_create(&self->solver, &op->dirac, &plan);
        snprintf(self->description, sizeof self->description, "%s, %s precision, %d-real links",
                 plan.method->name, precision_name(plan.precision),
                 self->solver.first.inner.two_rows ? 12 : 18);
    }
    if (context->status.code)
        qv_solver_destroy(self);
    else if (solver)
        *solver = self;
    return (qv_status)context->status.code;
}

void qv_solver_destroy(qv_solver *solver)
{
    if (solver)
        solver_destroy(&solver->solver);
    free(solver);
}

const char *qv_solver_describe(const qv_solver *solver)
{
    return solver ? solver->description : "";
}

qv_status qv_solve(qv_solver *solver, qv_field *x, const qv_field *b)
{
    if (!solver || !begin_call(solver->context))
        return QV_BAD_INPUT;
    qv_context *context = solver->context;
    const qv_solver_options *options = &solver->options;
    solver->problem = (struct problem){.tolerance = options->tolerance,
                                       .max_iterations = options->max_iterations,
                                       .monitor = options->monitor,
                                       .monitor_user = options->monitor_user};
    if (require_field_pair(context, x, b))
        require(context, b->parity->view.columns <= options->columns, "the fields are wider than the solver");
    if (agreed(context) || context->domain.device.dry)
        return (qv_status)context->status.code;
    solver->problem.x = x->parity;
    solver->problem.b = b->parity;
    return (qv_status)solver_solve(&solver->solver, &solver->problem, b->parity->view.columns,
                                   options->use_guess);
}

void qv_solver_result(const qv_solver *solver, int column, qv_result *result)
{
    const bool exists = solver && column >= 0 && column < MAX_COLUMNS;
    const struct column_result found = exists ? solver->problem.result[column] : (struct column_result){0};
    const qv_result own = {0, (qv_verdict)found.verdict, found.iterations, found.updates, found.residual};
    give_struct(result, &own, sizeof own);
}
