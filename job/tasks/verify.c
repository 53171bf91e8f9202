#include "job/tasks/verify.h"

#include "api/solver.h"
#include "job/outputs/stored.h"
#include "job/plan/averages.h"
#include "job/plan/doubts.h"
#include "job/tasks/batch_audit.h"
#include "job/tasks/solve.h"
#include "job/tasks/transfers.h"
#include "job/xml/xml_output.h"

#include <float.h>

int plan_verification(struct job *job)
{
    bool has_results = false;
    job->is_verified = true;
    for (struct task *task = job->tasks + 1; task < job->tasks + job->task_count; task++) {
        struct task *solve = written_solve(task);
        task->is_stored = writes_file(task);
        task->is_skipped = !task->is_stored || solve;
        task->is_verified = !task->is_skipped;
        if (solve) {
            solve->is_skipped = false;
            solve->is_verified = true;
        }
        has_results |= task->is_stored;
    }
    return has_results ? SUCCESS
                       : status_fail(job->xml.status, BAD_INPUT,
                                     "%s writes no field or spectrum that could be verified", job->xml.path);
}

bool begin_review(struct job *job)
{
    for (struct task *task = job->tasks; task < job->tasks + job->task_count; task++) {
        struct task *solve = written_solve(task);
        task->is_skipped = true;
        if (solve && task->is_stored && is_in_doubt(task)) {
            solve->is_skipped = false;
            solve->is_verified = job->is_verified = job->is_reviewed = true;
        }
    }
    return job->is_reviewed;
}

void end_review(struct job *job)
{
    job->is_verified = job->is_reviewed = false;
    for (struct task *task = job->tasks; task < job->tasks + job->task_count; task++) {
        task->is_skipped = task->is_verified = false;
        task->next_solve = NULL;
    }
}

/* `fault` is SUCCESS, or the status that the job will end with. */
static void count(struct workshop *w, xmlNode *entry, enum outcome fault, const char *finding)
{
    if (w->job->is_reviewed)
        return;
    w->verified[fault]++;
    xml_add_text(entry, fault ? "Fault" : "Verified", "%s", finding);
    if (fault)
        status_log(&w->context->status, LOG_WARNING, "%s", finding);
    else
        console_print(w->console, "verified: %s\n", finding);
}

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
    timers_switch(w->timers, MEASURING);
    for (int c = first; c < end && !w->context->status.code; c += w->solving.width)
        audit_batch(w, solve, c, (struct leniency){.epsilon = epsilon, .takes_slack = true}, columns + c);
    for (int c = first; c < end; c++) {
        all.worst_residual =
            columns[c].residual <= all.worst_residual ? all.worst_residual : columns[c].residual;
        all.missed_columns += !columns[c].meets_tolerance;
        all.missed_slices =
            columns[c].missed_slices > all.missed_slices ? columns[c].missed_slices : all.missed_slices;
    }
    return all;
}

static const char *describe(const struct job *job, const struct task *write,
                            struct propagator_finding finding)
{
    const qv_solver_options *options = &written_solve(write)->solve.solver;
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
    if (!is_dry(w) &&
        load_propagator(w, &object_of(w, solve)->propagator, &write->file, &header) == BAD_INPUT) {
        count(w, entry, BAD_INPUT, status->message);
        status_clear(status);
        return;
    }
    const struct propagator_finding finding =
        audit_propagator(w, solve, header.encoding.bytes == sizeof(float) ? FLT_EPSILON : 0);
    if (status->code || is_dry(w))
        return;
    write->doubt.audit = finding.missed_columns  ? MISSES_TOLERANCE
                         : finding.missed_slices ? MISSES_SLICES
                                                 : PASSES;
    solve->has_cleared_tails |= write->doubt.audit == PASSES && !header.has_checked_tails;
    solve->has_cleared_inputs |= !finding.missed_columns && header.inputs == write->former_digest;
    count(w, entry, write->doubt.audit == PASSES ? SUCCESS : NOT_CONVERGED, describe(w->job, write, finding));
}

/* Whether it is links or a source that a stored propagator was solved with, whose residual will tell of them.
 */
static bool precedes_audits(const struct job *job, const struct task *task)
{
    const struct task *maker =
        task->kind == WRITE ? task->operand[task->file.is_propagator ? FIRST : LINKS] : NULL;
    for (const struct task *later = task; maker && later < job->tasks + job->task_count; later++)
        if (later->is_verified && later->kind == SOLVE &&
            (later->operand[FIRST] == maker || later->operand[LINKS] == maker))
            return true;
    return false;
}

/* The solves behind it have been verified before. */
static void verify_other_result(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct xml_input *in = &w->job->xml;
    timers_switch(w->timers, LOADING);
    const struct stored stored =
        examine_stored(&task->file, task->former_digest, task->kind == SPECTRUM, &w->context->domain);
    const struct doubt doubt = doubt_about(task, &stored);
    const char *name = output_name(w->job, task);
    if (w->context->status.code)
        return;
    if (stored.condition != SOUND) {
        count(w, entry, BAD_INPUT, stored.fault);
    } else if (doubt.of_inputs && has_partial_average(task)) {
        count(w, entry, BAD_INPUT,
              xml_string(in, "%s averages unequal momenta; --resume makes it again", name));
    } else if (doubt.of_tails && !are_tails_cleared(task, doubt.pion_fall)) {
        count(w, entry, NOT_CONVERGED,
              xml_string(in,
                         "%s may have a tail of noise, as its solves did not judge each time slice; --resume "
                         "makes it again",
                         name));
    } else if (doubt.of_inputs && !are_inputs_cleared(task) && !precedes_audits(w->job, task)) {
        count(w, entry, BAD_INPUT,
              xml_string(in,
                         "%s records only the start of an input without a checksum; --resume makes it again",
                         name));
    } else {
        count(w, entry, SUCCESS, xml_string(in, "%s has its checksum and this job's inputs", name));
    }
}

void verify_task(struct workshop *w, const struct task *task, xmlNode *entry)
{
    if (task->kind != SOLVE) {
        if (!is_dry(w))
            verify_other_result(w, task, entry);
        return;
    }
    new_propagator(w, task);
    if (!agreed(w->context))
        prepare_operator(w, task);
    for (struct task *later = task->holder; later <= task->last_user && !agreed(w->context); later++)
        if (written_solve(later) == task && (!w->job->is_reviewed || is_in_doubt(later)))
            verify_propagator(w, later, entry);
    solving_release(&w->solving);
}

int conclude_verification(const struct workshop *w)
{
    const int *counts = w->verified, all = counts[SUCCESS] + counts[BAD_INPUT] + counts[NOT_CONVERGED];
    if (counts[SUCCESS] < all)
        status_fail(&w->context->status, counts[NOT_CONVERGED] ? NOT_CONVERGED : BAD_INPUT,
                    "of %d stored results, %d have too large a residual, and %d are missing, damaged or made "
                    "from other inputs",
                    all, counts[NOT_CONVERGED], counts[BAD_INPUT]);
    return w->context->status.code;
}
