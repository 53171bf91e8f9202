#include "job/tasks/solve/batch_audit.h"

#include "api/choices.h"

/* Of the workshop's fields. The residual takes the source's place. */
static int audit_fields(struct workshop *w, const struct task *solve, struct leniency leniency,
                        struct audit_finding *findings)
{
    const struct solving *s = &w->solving;
    qv_solver_options options = solve_spec_of(solve)->solver;
    options.tolerance *= leniency.takes_slack ? fmax(1, solve_spec_of(solve)->slack) : 1;
    const struct solver_options chosen =
        solver_options_of(&options, s->op->time_direction, &w->context->domain);
    const struct audit audit = {.tolerance = chosen.tolerance,
                                .slice_direction = chosen.slice_direction,
                                .slice_bound = chosen.slice_bound,
                                .epsilon = leniency.epsilon};
    const struct columns columns = first_columns(s->width);
    return audit_solutions(findings, &audit, s->op->fermion, &s->solution->field, &s->source->field,
                           &columns);
}

int audit_batch(struct workshop *w, const struct task *solve, int first, struct leniency leniency,
                struct audit_finding *findings)
{
    const struct solving *s = &w->solving;
    double *const *b = object_of(w, solve->operand[FIRST])->propagator.column + first;
    double *const *x = object_of(w, solve)->propagator.column + first;
    if (qv_field_import(s->source, (const void *const *)b, NULL) ||
        qv_field_import(s->solution, (const void *const *)x, NULL))
        return w->context->status.code;
    return audit_fields(w, solve, leniency, findings);
}

bool all_pass(const struct audit_finding *findings, int count, double tolerance)
{
    bool passes = true;
    for (int c = 0; c < count; c++)
        passes &= findings[c].residual <= tolerance && !findings[c].missed_slices;
    return passes;
}

void forgive_near_miss(struct workshop *w, const struct task *task)
{
    struct status *status = &w->context->status;
    const struct status miss = *status;
    struct audit_finding findings[SPINOR] = {0};
    if (solve_spec_of(task)->slack <= 1 || (miss.code != NOT_CONVERGED && !is_dry(w)))
        return;
    status_clear(status);
    if (audit_fields(w, task, (struct leniency){.takes_slack = true}, findings))
        return;
    if (is_dry(w) || !all_pass(findings, w->solving.width,
                               solve_spec_of(task)->slack * solve_spec_of(task)->solver.tolerance)) {
        *status = miss;
        return;
    }
    object_of(w, task)->is_forgiven = true;
    xml_log(&w->job->xml, task->node, LOG_WARNING, "RsdToleranceFactor allows that %s", miss.message);
}
