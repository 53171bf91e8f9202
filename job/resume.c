#include "job/resume.h"

#include "job/digest.h"
#include "job/saved_work.h"
#include "job/stored.h"
#include "lib/pool.h"

#include <stdlib.h>
#include <unistd.h>

static bool is_sound(const struct job *job, const struct task *task, const struct field_file *file,
                     bool overwrite, struct domain *domain)
{
    const struct stored stored = examine_stored(file, task->kind == SPECTRUM, domain);
    if (stored.condition == FOREIGN && !overwrite)
        xml_fail(&job->xml, task->node, "cannot resume: %s; --overwrite replaces it", stored.fault);
    else if (stored.condition >= DAMAGED)
        status_log(job->xml.status, LOG_WARNING, "%s; it is made again", stored.fault);
    return stored.condition == SOUND && !comm_agree(&domain->comm);
}

/* A solve starts from its output, best from one in double precision, or else from its saved solution. That is
 * in the job's own folder, so it is never another's to keep. */
static void examine_files(struct job *job, bool overwrite, struct domain *domain)
{
    for (struct task *task = job->tasks; task < job->tasks + job->task_count && !domain->status->code;
         task++) {
        if (task->kind == SOLVE) {
            const struct field_file saved = saved_solution(job, task);
            task->guess = is_sound(job, task, &saved, true, domain) ? saved : task->guess;
        }
        task->is_stored = writes_file(task) && is_sound(job, task, &task->file, overwrite, domain);
        struct task *solve = written_solve(task);
        if (task->is_stored && solve && (!solve->guess.path || task->file.precision == DOUBLE))
            solve->guess = task->file;
    }
}

struct standing {
    bool has_entry; /* from an earlier run */
    bool is_costly; /* it needs a solve that no output holds */
    bool is_used;
};

static void find_entries(const struct job *job, const struct journal *journal, struct standing *standings)
{
    for (int n = job->task_count - 1; n >= 0; n--) {
        const struct task *task = &job->tasks[n];
        standings[n].has_entry = !ends_entry(job, task)
                                     ? standings[n + 1].has_entry
                                     : journal_find(journal, digest_of_entry(task)).start &&
                                           !(task->xml_file && access(task->xml_file, F_OK));
    }
}

static void trace_operands(const struct job *job, struct standing *standings)
{
    for (int n = 0; n < job->task_count; n++)
        standings[n].is_costly = job->tasks[n].kind == SOLVE;
    for (const struct task *task = job->tasks; task < job->tasks + job->task_count; task++)
        if (task->is_stored && written_solve(task))
            standings[written_solve(task) - job->tasks].is_costly = false;
    for (int n = 0; n < job->task_count; n++) {
        for (enum operand i = 0; i < OPERANDS; i++) {
            const struct task *operand = job->tasks[n].operand[i];
            if (!operand)
                continue;
            standings[n].is_costly |= standings[operand - job->tasks].is_costly;
            standings[operand - job->tasks].is_used = true;
        }
    }
}

/* A task runs for its file, or for its entry. If its result serves only tasks that are done, or is in a file,
 * the entry is not worth a solve. */
static bool is_wanted(const struct task *task, const struct standing *standing, bool reports)
{
    if (writes_file(task) && (!task->is_stored || task->kind == WRITE))
        return !task->is_stored;
    if (standing->has_entry || task->is_implied)
        return false;
    return (!standing->is_used && !task->is_stored) || (reports && !standing->is_costly);
}

static void choose_tasks(struct job *job, const struct journal *journal, struct comm *comm)
{
    struct standing *standings = allocate_handle(comm->status, job->task_count * sizeof *standings);
    if (!comm_agree(comm)) {
        if (journal && comm->rank == 0)
            find_entries(job, journal, standings);
        comm_broadcast(comm, standings, job->task_count * sizeof *standings);
        trace_operands(job, standings);
        for (int n = 1; n < job->task_count; n++)
            job->tasks[n].is_skipped = !is_wanted(&job->tasks[n], &standings[n], journal);
    }
    free(standings);
}

int plan_resumption(struct job *job, const struct journal *journal, bool overwrite, struct comm *comm)
{
    const struct domain_options options = {
        {{XYZT(job->lattice)}, .any_extent = true}, "scalar", .placement = PLACEMENT_IN_ORDER};
    const char *foreign = comm->rank || overwrite ? NULL : sweep_saved_work(job, false);
    if (foreign)
        status_fail(comm->status, BAD_INPUT,
                    "cannot resume: %s was made from other inputs than this job's; --overwrite discards it",
                    foreign);
    struct domain domain = {0};
    if (!comm_agree(comm) && !domain_open(&domain, comm->mpi, &options, comm->status))
        examine_files(job, overwrite, &domain);
    domain_close(&domain);
    choose_tasks(job, journal, comm);
    return comm->status->code;
}
