#include "job/verify.h"

#include "job/solve.h"
#include "job/stored.h"
#include "job/transfers.h"
#include "job/xml_output.h"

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

/* `fault` is SUCCESS, or the status that the job will end with. */
static void count(struct workshop *w, xmlNode *entry, enum outcome fault, const char *finding)
{
    w->verified[fault]++;
    xml_add_text(entry, fault ? "Fault" : "Verified", "%s", finding);
    if (fault)
        status_log(&w->context->status, LOG_WARNING, "%s", finding);
    else
        console_print(w->console, "verified: %s\n", finding);
}

static void verify_propagator(struct workshop *w, const struct task *solve, const struct field_file *file,
                              xmlNode *entry)
{
    struct status *status = &w->context->status;
    const int first = first_solved_column(solve), end = first + solved_columns(solve);
    const double tolerance = solve->solve.solver.tolerance;
    struct audit_finding findings[SPINOR] = {0};
    struct field_header header = {0};
    if (!is_dry(w) && load_propagator(w, &object_of(w, solve)->propagator, file, &header) == BAD_INPUT) {
        count(w, entry, BAD_INPUT, status->message);
        status_clear(status);
        return;
    }
    timers_switch(w->timers, MEASURING);
    const double epsilon = header.encoding.bytes == sizeof(float) ? FLT_EPSILON : 0;
    for (int c = first; c < end && !status->code; c += w->solving.width)
        audit_batch(w, solve, c, epsilon, findings + c);
    if (status->code || is_dry(w))
        return;
    double worst = 0;
    int misses = 0, missed_slices = 0;
    for (int c = first; c < end; c++) {
        worst = findings[c].residual <= worst ? worst : findings[c].residual;
        misses += !findings[c].meets_tolerance;
        missed_slices = findings[c].missed_slices > missed_slices ? findings[c].missed_slices : missed_slices;
    }
    char finding[MESSAGE_SIZE];
    const int length = snprintf(finding, sizeof finding - 128, "%s has the residual %.2e", file->path, worst);
    if (misses)
        snprintf(finding + strnlen(finding, length), 128, "; %d columns miss the tolerance %g", misses,
                 tolerance);
    else if (missed_slices)
        snprintf(finding + strnlen(finding, length), 128,
                 ", but on %d time slices it is above %g of the solution", missed_slices,
                 slice_bound_of(&solve->solve.solver));
    else if (worst > tolerance)
        snprintf(finding + strnlen(finding, length), 128, ", as its precision allows");
    count(w, entry, misses || missed_slices ? NOT_CONVERGED : SUCCESS, finding);
}

void verify_task(struct workshop *w, const struct task *task, xmlNode *entry)
{
    if (task->kind != SOLVE) {
        timers_switch(w->timers, LOADING);
        const struct stored stored =
            is_dry(w) ? (struct stored){0}
                      : examine_stored(&task->file, task->kind == SPECTRUM, &w->context->domain);
        if (!is_dry(w) && !w->context->status.code)
            count(w, entry, stored.condition == SOUND ? SUCCESS : BAD_INPUT,
                  stored.condition == SOUND
                      ? xml_string(&w->job->xml, "%s%s has its checksum and this job's inputs",
                                   task->file.path, task->kind == SPECTRUM ? task->file.dataset : "")
                      : stored.fault);
        return;
    }
    new_propagator(w, task);
    if (!agreed(w->context))
        prepare_operator(w, task);
    for (const struct task *later = task; later <= task->last_user && !agreed(w->context); later++)
        if (written_solve(later) == task)
            verify_propagator(w, task, &later->file, entry);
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
