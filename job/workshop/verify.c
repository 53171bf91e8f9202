#include "job/workshop/verify.h"

#include "job/outputs/stored.h"
#include "job/plan/doubts.h"
#include "job/plan/parameters.h"
#include "job/xml/xml_output.h"

int plan_verification(struct job *job)
{
    bool has_results = false;
    job->is_verified = true;
    for (struct task *task = job->tasks + 1; task < end_of_tasks(job); task++) {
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
    for (struct task *task = job->tasks; task < end_of_tasks(job); task++) {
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
    for (struct task *task = job->tasks; task < end_of_tasks(job); task++)
        task->is_skipped = task->is_verified = false;
}

void count_finding(struct workshop *w, xmlNode *entry, enum outcome fault, const char *finding)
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

/* Whether it is links or a source that a stored propagator was solved with, whose residual will tell of them.
 */
static bool precedes_audits(const struct job *job, const struct task *task)
{
    const struct task *maker = task->type->stores_operand ? task->operand[stored_operand(task)] : NULL;
    for (const struct task *later = task; maker && later < end_of_tasks(job); later++)
        if (later->is_verified && later->type->audit &&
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
        examine_stored(&task->file, task->former_digest, task->type->check_output, &w->context->domain);
    const struct doubt doubt = doubt_about(task, &stored);
    const char *name = output_name(w->job, task);
    if (w->context->status.code)
        return;
    if (stored.condition != SOUND) {
        count_finding(w, entry, BAD_INPUT, stored.fault);
    } else if (doubt.of_inputs && former_fault_of(task)) {
        count_finding(w, entry, BAD_INPUT,
                      xml_string(in, "%s %s; --resume makes it again", name, former_fault_of(task)));
    } else if (doubt.of_tails && !are_tails_cleared(task, doubt.pion_fall)) {
        count_finding(
            w, entry, NOT_CONVERGED,
            xml_string(in,
                       "%s may have a tail of noise, as its solves did not judge each time slice; --resume "
                       "makes it again",
                       name));
    } else if (doubt.of_inputs && !are_inputs_cleared(task) && !precedes_audits(w->job, task)) {
        count_finding(
            w, entry, BAD_INPUT,
            xml_string(in,
                       "%s records only the start of an input without a checksum; --resume makes it again",
                       name));
    } else {
        count_finding(w, entry, SUCCESS, xml_string(in, "%s has its checksum and this job's inputs", name));
    }
}

void verify_task(struct workshop *w, const struct task *task, xmlNode *entry)
{
    if (task->type->audit)
        task->type->audit(w, task, entry);
    else if (!is_dry(w))
        verify_other_result(w, task, entry);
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
