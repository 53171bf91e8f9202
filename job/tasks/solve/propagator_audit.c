#include "job/tasks/solve/propagator_audit.h"

#include "api/choices.h"
#include "job/plan/doubts.h"
#include "job/tasks/solve/lifting.h"
#include "job/tasks/solve/set_up.h"
#include "job/workshop/transfers.h"
#include "job/workshop/verify.h"

#include <float.h>

/* Of all columns. */
struct propagator_finding {
    double worst_residual;
    int missed_columns, missed_slices; /* the second is the most of any column */
};

static struct propagator_finding audit_propagator(struct workshop *w, const struct task *solve,
                                                  double epsilon)
{
    const int first = first_solved_column(solve), end = first + solved_columns(solve);
    struct audit_finding columns[SPINOR] = {0};
    struct propagator_finding all = {0};
    prepare_operator(w, solve);
    timers_switch(w->timers, MEASURING);
    for (int c = first; c < end && !w->context->status.code; c += w->solving.width) {
        struct batch batch = borrow_batch(w, solve, c);
        (has_walls(solve) ? audit_walls : audit_batch)(
            w, &batch, (struct leniency){.epsilon = epsilon, .takes_slack = true}, columns + c);
        end_batch(&batch);
    }
    solving_release(&w->solving);

    for (int c = first; c < end; c++) {
        if (!(columns[c].residual <= all.worst_residual))
            all.worst_residual = columns[c].residual;
        if (columns[c].missed_slices > all.missed_slices)
            all.missed_slices = columns[c].missed_slices;
        all.missed_columns += !columns[c].meets_tolerance;
    }
    return all;
}

static const char *describe_walls(const struct job *job, const struct task *write,
                                  struct propagator_finding finding)
{
    const double bound = WALL_DEFECT_FACTOR * solver_of(written_solve(write))->tolerance;
    const char *start = xml_string(&job->xml, "%s solves the four-dimensional equation to %.2e",
                                   output_name(job, write), finding.worst_residual);
    if (finding.missed_columns)
        return xml_string(&job->xml, "%s; %d columns miss %g", start, finding.missed_columns, bound);
    if (finding.missed_slices)
        return xml_string(&job->xml, "%s, but its solve did not judge each time slice; --resume refines it",
                          start);
    return xml_string(&job->xml,
                      "%s. It is stored without its fifth dimension, so the residual there and on each time "
                      "slice cannot be checked",
                      start);
}

static const char *describe(const struct job *job, const struct task *write,
                            struct propagator_finding finding)
{
    if (has_walls(written_solve(write)))
        return describe_walls(job, write, finding);
    const qv_solver_options *options = solver_of(written_solve(write));
    const char *start =
        xml_string(&job->xml, "%s has the residual %.2e", output_name(job, write), finding.worst_residual);
    if (finding.missed_columns)
        return xml_string(&job->xml, "%s; %d columns miss the tolerance %g", start, finding.missed_columns,
                          options->tolerance);
    if (finding.missed_slices)
        return xml_string(&job->xml,
                          "%s, but on %d time slices it is above %g of the solution; --resume refines it",
                          start, finding.missed_slices, slice_bound_of(options));
    return finding.worst_residual > options->tolerance
               ? xml_string(&job->xml, "%s, as its precision allows", start)
               : start;
}

/* A propagator in doubt that passes clears what was made with it. */
static void verify_propagator(struct workshop *w, struct task *write, xmlNode *entry)
{
    struct status *status = &w->context->status;
    struct task *solve = written_solve(write);
    struct field_header header = {0};
    if (load_propagator(w, object_of(w, solve), &write->file, &header) == BAD_INPUT) {
        count_finding(w, entry, BAD_INPUT, status->message);
        status_clear(status);
        return;
    }
    struct propagator_finding finding =
        audit_propagator(w, solve, header.encoding.bytes == sizeof(float) ? FLT_EPSILON : 0);
    if (status->code || is_dry(w))
        return;
    if (has_walls(solve) && !header.has_checked_tails && slice_bound_of(solver_of(solve)) > 0)
        finding.missed_slices = w->job->lattice[3]; /* as far as anyone knows */
    write->doubt.audit = finding.missed_columns  ? MISSES_TOLERANCE
                         : finding.missed_slices ? MISSES_SLICES
                                                 : PASSES;
    solve->has_cleared_tails |=
        write->doubt.audit == PASSES && !header.has_checked_tails && !has_walls(solve);
    solve->has_cleared_inputs |= !finding.missed_columns && header.inputs == write->former_digest;
    count_finding(w, entry, write->doubt.audit == PASSES ? SUCCESS : NOT_CONVERGED,
                  describe(w->job, write, finding));
}

void audit_stored_propagators(struct workshop *w, const struct task *task, xmlNode *entry)
{
    new_quarks(w, task);
    for (struct task *later = task->holder; later <= task->last_user && !context_agree(w->context); later++)
        if (written_solve(later) == task && (!w->job->is_reviewed || is_in_doubt(later)))
            verify_propagator(w, later, entry);
}
