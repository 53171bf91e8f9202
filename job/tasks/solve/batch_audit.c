#include "job/tasks/solve/batch_audit.h"

#include "api/choices.h"
#include "job/tasks/solve/set_up.h"

struct batch borrow_batch(const struct workshop *w, const struct task *solve, int first)
{
    struct batch batch = {.solve = solve, .columns = {.first = first, .count = w->solving.width}};
    batch.source = borrow_quarks(object_of(w, solve->operand[FIRST]), batch.columns);
    batch.solution = borrow_quarks(object_of(w, solve), batch.columns);
    return batch;
}

void end_batch(struct batch *batch)
{
    end_loan(&batch->solution);
    end_loan(&batch->source);
}

int audit_batch(struct workshop *w, const struct batch *batch, struct leniency leniency,
                struct audit_finding *findings)
{
    const struct solve_spec *spec = solve_spec_of(batch->solve);
    qv_solver_options given = spec->solver;
    const struct solver_options options = options_of_solve(w, batch->solve, &given);
    if (leniency.takes_slack)
        given.tolerance *= fmax(1, spec->slack);
    const struct audit audit = {.tolerance = given.tolerance,
                                .slice_direction = options.slice_direction,
                                .slice_bound = slice_bound_of(&given),
                                .epsilon = leniency.epsilon};
    return audit_solutions(findings, &audit, w->solving.fermion, &batch->solution.quarks,
                           &batch->source.quarks, batch->columns.count);
}

bool all_pass(const struct audit_finding *findings, int count, double tolerance)
{
    bool passes = true;
    for (int c = 0; c < count; c++)
        passes &= findings[c].residual <= tolerance && !findings[c].missed_slices;
    return passes;
}

void forgive_near_miss(struct workshop *w, const struct batch *batch)
{
    const struct task *task = batch->solve;
    const struct solve_spec *spec = solve_spec_of(task);
    struct status *status = &w->context->status;
    const struct status miss = *status;
    const bool may_be_miss = miss.code == NOT_CONVERGED || (is_dry(w) && !miss.code);
    if (spec->slack <= 1 || !may_be_miss)
        return;

    struct audit_finding findings[SPINOR] = {0};
    status_clear(status);
    if (audit_batch(w, batch, (struct leniency){.takes_slack = true}, findings))
        return;
    if (is_dry(w) || !all_pass(findings, batch->columns.count, spec->slack * spec->solver.tolerance)) {
        *status = miss;
        return;
    }
    object_of(w, task)->is_forgiven = true;
    xml_log(&w->job->xml, task->node, LOG_WARNING, "%s allows that %s", spec->slack_name, miss.message);
}
