#include "job/plan/resume.h"

#include "io/field_reader.h"
#include "io/hdf5/hdf5_field.h"
#include "job/outputs/saved_work.h"
#include "job/outputs/stored.h"
#include "job/plan/doubts.h"
#include "lib/device/pool.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void refuse_foreign(const struct job *job, const struct task *task, const char *fault)
{
    xml_fail(&job->xml, task->node, "cannot resume: %s; --overwrite replaces it", fault);
}

static struct stored examine(const struct job *job, const struct task *task, const struct field_file *file,
                             output_checker *check, bool overwrite, struct domain *domain)
{
    const struct stored stored = examine_stored(file, task->former_digest, check, domain);
    const bool is_judged_here = !task->type->reuses_its_file; /* or else when the task reads it */
    if (is_judged_here && stored.condition == FOREIGN && !overwrite)
        refuse_foreign(job, task, stored.fault);
    else if (is_judged_here && (stored.condition == FOREIGN || stored.condition == DAMAGED))
        status_log(job->xml.status, LOG_WARNING, "%s; it is made again", stored.fault);
    comm_agree(&domain->comm);
    return stored;
}

/* A saved solution is in the job's own folder, so it is never another's to keep. */
static void try_saved_solution(const struct job *job, struct task *solve, uint64_t digest,
                               struct domain *domain)
{
    const struct field_file saved = saved_solution(job, digest);
    if (examine(job, solve, &saved, check_stored_field, true, domain).condition == SOUND)
        solve->guess = saved;
}

static void examine_saved_solution(const struct job *job, struct task *solve, struct domain *domain)
{
    try_saved_solution(job, solve, solve->digest, domain);
    if (!solve->guess.path && solve->former_digest != solve->digest)
        try_saved_solution(job, solve, solve->former_digest, domain);
}

/* It is checked when it is read. */
static void look_for_saved_eigenspace(const struct job *job, struct task *task, const struct comm *comm)
{
    const struct field_file saved = saved_eigenspace(job, task->digest);
    if (comm_all(comm, comm->rank || !access(saved.path, F_OK)))
        task->guess = saved;
}

/* A solve starts from its saved solution, or from its output: best from one in double precision that is not
 * in doubt. */
static struct stored examine_output(const struct job *job, struct task *task, bool overwrite,
                                    struct domain *domain)
{
    const struct stored stored = examine(job, task, &task->file, task->type->check_output, overwrite, domain);
    struct task *solve = written_solve(task);
    task->is_stored = stored.condition == SOUND;
    if (!task->is_stored)
        return stored;
    task->doubt = doubt_about(task, &stored);
    const bool is_best_guess = task->file.precision == DOUBLE && !is_in_doubt(task);
    if (solve && (!solve->guess.path || is_best_guess))
        solve->guess = task->file;
    return stored;
}

/* The outputs of one element for one field and mass, which users average, as far as they exist. */
struct series {
    int members;
    const struct task *foreign; /* one of them that was made from other inputs */
};

static bool ends_series(const struct job *job, const struct task *task)
{
    const struct task *next = task + 1;
    return next == end_of_tasks(job) || next->node != task->node ||
           memcmp(next->label, task->label, sizeof task->label) != 0;
}

/* To replace only some members would leave the others, of the former inputs, to be averaged with them. */
static void add_to_series(struct series *series, const struct job *job, const struct task *task,
                          const struct stored *stored, const struct comm *comm)
{
    series->members += stored->condition != MISSING;
    series->foreign = stored->condition == FOREIGN ? task : series->foreign;
    if (!ends_series(job, task))
        return;
    if (series->foreign && task->file.extends && comm->rank == 0 && !comm->status->code &&
        hdf5_count_siblings(&series->foreign->file, &(struct status){0}) > series->members)
        xml_fail(&job->xml, task->node,
                 "cannot resume: %s has hits from other inputs that this job would not replace; "
                 "give the element another name, or use --overwrite without --resume",
                 task->file.path);
    *series = (struct series){0};
}

int examine_earlier_work(struct job *job, bool overwrite, struct comm *comm)
{
    const bool minds_foreign_work = comm->rank == 0 && !overwrite && !job->shares_saved_work;
    const char *foreign = minds_foreign_work ? list_saved_solutions(job).foreign : NULL;
    if (foreign)
        status_fail(comm->status, BAD_INPUT,
                    "cannot resume: %s was made from other inputs than this job's; --overwrite discards it",
                    foreign);
    struct domain domain = {0};
    struct series series = {0};
    if (!comm_agree(comm))
        domain_open_for_files(&domain, job->lattice, comm);
    for (struct task *task = job->tasks; task < end_of_tasks(job) && !comm_agree(comm); task++) {
        if (task->type->is_costly)
            examine_saved_solution(job, task, &domain);
        if (task->type->deflates_solves)
            look_for_saved_eigenspace(job, task, comm);
        if (!writes_file(task))
            continue;
        const struct stored stored = examine_output(job, task, overwrite, &domain);
        if (task->type->writes_series)
            add_to_series(&series, job, task, &stored, comm);
    }
    domain_close(&domain);
    return comm_agree(comm);
}

/* Why an output in doubt cannot stay, or NULL if its doubts are cleared. A solve's own propagator is cleared
 * only by its audit. */
static const char *fault_of(const struct task *task)
{
    const struct doubt *doubt = &task->doubt;
    if (doubt->audit == PASSES)
        return NULL;
    if (doubt->audit == MISSES_TOLERANCE)
        return "misses its tolerance; it is made again";
    if (doubt->audit == MISSES_SLICES)
        return "has too large a residual on some time slices; it is refined";
    if (doubt->of_inputs && (written_solve(task) || !are_inputs_cleared(task)))
        return "does not record enough of its inputs to be trusted; it is made again";
    if (doubt->of_tails && (written_solve(task) || !are_tails_cleared(task, doubt->pion_fall)))
        return "may have a tail of noise; it is made again";
    return NULL;
}

static void settle_doubt(const struct job *job, struct task *task, bool overwrite)
{
    const char *path = output_name(job, task), *fault = fault_of(task);
    const bool is_foreign = task->doubt.audit == MISSES_TOLERANCE && task->doubt.of_inputs;
    if (is_foreign && !overwrite) {
        refuse_foreign(job, task,
                       xml_string(&job->xml, "%s was made from other inputs than this job's", path));
    } else if (fault) {
        status_log(job->xml.status, LOG_WARNING, "%s %s", path, fault);
        task->is_stored = false;
    }
}

struct standing {
    bool has_entry; /* from an earlier run */
    bool is_costly; /* it needs a solve that no output holds */
    bool is_used;
};

/* For the last task of an entry. */
static bool lacks_side_file(const struct job *job, const struct task *last)
{
    for (const struct task *task = last;; task--) {
        if (task->type->lacks_side_file && task->type->lacks_side_file(job, task))
            return true;
        if (!task->continues)
            return task->xml_file && access(task->xml_file, F_OK);
    }
}

static void find_entries(const struct job *job, const struct journal *journal, struct standing *standings)
{
    for (int n = job->task_count - 1; n >= 0; n--) {
        const struct task *task = &job->tasks[n];
        if (ends_entry(job, task)) {
            standings[n].has_entry = trusted_entry(journal, task).start && !lacks_side_file(job, task);
        } else {
            standings[n].has_entry = standings[n + 1].has_entry;
        }
    }
}

static void trace_operands(const struct job *job, struct standing *standings)
{
    for (int n = 0; n < job->task_count; n++)
        standings[n].is_costly = job->tasks[n].type->is_costly;
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++)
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
    if (writes_file(task) && (!task->is_stored || task->type->has_bare_entry))
        return !task->is_stored;
    if (standing->has_entry || task->is_implied)
        return false;
    const bool is_an_end_in_itself = !standing->is_used && !task->is_stored;
    const bool has_cheap_entry = reports && !standing->is_costly && !task->type->is_slow;
    return is_an_end_in_itself || has_cheap_entry;
}

static void choose_tasks(struct job *job, const struct journal *journal, struct comm *comm)
{
    struct standing *standings = allocate_handle(comm->status, job->task_count * sizeof *standings);
    if (!comm_agree(comm)) {
        if (journal && comm->rank == 0)
            find_entries(job, journal, standings);
        comm_broadcast(comm, standings, job->task_count * sizeof *standings);
        trace_operands(job, standings);
        job->tasks->is_skipped = false;
        for (int n = 1; n < job->task_count; n++)
            job->tasks[n].is_skipped = !is_wanted(&job->tasks[n], &standings[n], journal);
    }
    free(standings);
}

int plan_resumption(struct job *job, const struct journal *journal, bool overwrite, struct comm *comm)
{
    for (struct task *task = job->tasks; task < end_of_tasks(job) && !comm->status->code; task++)
        if (task->is_stored && is_in_doubt(task))
            settle_doubt(job, task, overwrite);
    choose_tasks(job, journal, comm);
    return comm->status->code;
}
