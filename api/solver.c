#include "api/forms.h"
#include "api/results.h"

#include <stdlib.h>

struct qv_solver {
    qv_context *context;
    double number; /* see next_number */
    struct solver solver;
};

static qv_status agreed_on_options(qv_context *context, const qv_solver_options *o)
{
    return AGREED_ON(context, "the solver's options", o->columns, o->method, o->precision, o->tolerance,
                     o->max_iterations, !o->use_guess, SCHWARZ_VALUES(o->schwarz), o->form, o->equations,
                     (double)o->expected_columns, o->stop, o->slice_direction);
}

qv_status qv_solver_create(const qv_operator *op, const qv_solver_options *options, qv_solver **solver)
{
    if (solver)
        *solver = NULL;
    if (!op || !begin_call(op->context))
        return QV_BAD_INPUT;
    qv_context *context = op->context;
    qv_solver_options own = QV_SOLVER_OPTIONS_INIT;
    require(context, solver, "the place for the solver is NULL");
    take_struct(context, &own, sizeof own, options, "qv_solver_options");
    struct solver_options chosen = solver_options_for(op, &own);
    require(context, !own.multigrid || own.multigrid->context == context,
            "the multigrid set-up belongs to another context");
    chosen.null_space = own.multigrid ? &own.multigrid->space : NULL;
    require(context, !own.eigenspace || own.eigenspace->context == context,
            "the eigenspace belongs to another context");
    chosen.eigenspace = own.eigenspace ? &own.eigenspace->space : NULL;

    qv_solver *self = allocate_handle(&context->core.status, sizeof *self);
    if (self)
        self->context = context;
    if (!AGREED_ON(context, "the operator or the multigrid set-up", op->number,
                   own.multigrid ? own.multigrid->number : 0) &&
        !AGREED_ON(context, "the eigenspace", own.eigenspace ? own.eigenspace->number : 0) &&
        !agreed_on_options(context, &own) && self) {
        self->number = next_number(context);
        solver_create(&self->solver, op->fermion, &chosen);
    }
    if (context->core.status.code)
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
    end_call(solver->context);
    free(solver);
}

const char *qv_solver_describe(const qv_solver *solver)
{
    return solver ? solver->solver.description : "";
}

/* Forgets the last solve. */
static bool pose_problem(qv_context *context, qv_solver *solver, qv_field *x, const qv_field *b, bool shifted)
{
    if (!require(context, solver, "the solver is NULL"))
        return false;
    const struct solver_options *options = &solver->solver.options;
    const struct fermion *exact = solver->solver.ladder.exact;
    solver_pose(&solver->solver, x ? &x->field : NULL, b ? &b->field : NULL);
    const bool widths_match = shifted ? width_of(b) == 1 : width_of(x) == width_of(b);
    const char *mismatch =
        shifted ? "the source of a shifted solve must have one column" : "the two fields differ in width";
    return require(context, shifted == (options->equations == SHIFTED_EQUATIONS),
                   "qv_solve_shifted and the equations QV_SHIFTED go only with each other") &&
           require_field_pair(context, x, b) && require_field_for(context, exact, x) &&
           require_field_for(context, exact, b) && require(context, widths_match, mismatch) &&
           require(context, width_of(x) <= options->max_columns, "the fields are wider than the solver");
}

qv_status qv_solve(qv_solver *solver, qv_field *x, const qv_field *b)
{
    qv_context *context = solver ? solver->context : context_of_fields(x, b);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    const bool posed = pose_problem(context, solver, x, b, false);
    if (!AGREED_ON(context, "the solver", solver ? solver->number : 0) &&
        !AGREED_ON(context, "the fields' width", width_of(x)) && posed && solver)
        solver_solve(&solver->solver, width_of(x));
    return end_call(context);
}

qv_status qv_solve_shifted(qv_solver *solver, qv_field *x, const qv_field *b, const double *shifts,
                           const double *tolerances)
{
    qv_context *context = solver ? solver->context : context_of_fields(x, b);
    if (!begin_call(context))
        return QV_BAD_INPUT;
    double compared[2 * MAX_COLUMNS] = {0}; /* among the ranks: the shifts, and then their tolerances */
    const bool posed =
        pose_problem(context, solver, x, b, true) && require(context, shifts, "the shifts are NULL");
    for (int c = 0; posed && shifts && c < width_of(x); c++) {
        struct problem *problem = &solver->solver.problem;
        problem->shift[c] = shifts[c];
        if (tolerances)
            problem->tolerance[c] = tolerances[c];
        compared[c] = problem->shift[c];
        compared[MAX_COLUMNS + c] = problem->tolerance[c];
        require(context, shifts[c] >= 0 && isfinite(shifts[c]), "a shift must be finite, and not negative");
        check_tolerance(problem->tolerance[c], &context->core.status);
    }
    if (!AGREED_ON(context, "the solver", solver ? solver->number : 0) &&
        !agreed_on(context, "the shifts or their tolerances", compared, COUNT_OF(compared)) && posed)
        solver_solve(&solver->solver, width_of(x));
    return end_call(context);
}

void qv_solver_result(const qv_solver *solver, int column, qv_result *result)
{
    const bool exists = solver && column >= 0 && column < MAX_COLUMNS;
    const struct column_result found =
        exists ? solver->solver.problem.result[column] : (struct column_result){0};
    const qv_result own = result_of_column(&found);
    give_struct(result, &own, sizeof own);
}
