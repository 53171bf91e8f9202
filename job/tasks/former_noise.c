#include "job/tasks/former_noise.h"

#include "io/field_inspection.h"
#include "job/outputs/saved_work.h"
#include "job/plan/bind.h"
#include "job/plan/digest.h"
#include "job/tasks/make_source.h"

#include <inttypes.h>
#include <unistd.h>

static void exchange_seeds(struct task *source)
{
    struct source_spec *spec = source_spec_of(source);
    const uint64_t seed = spec->source.noise.seed;
    spec->source.noise.seed = spec->other_seed;
    spec->other_seed = seed;
}

static const struct task *noise_behind(const struct task *task)
{
    while (task && !makes_noise(task))
        task = task->operand[FIRST];
    return task;
}

/* Collective. What is wrong with the file is left for later. */
static bool has_stored_output(const struct job *job, const struct task *task, struct comm *comm)
{
    struct field_header header;
    if (field_file_inspect(&header, &task->file, job->lattice, comm) == BAD_INPUT)
        status_clear(comm->status);
    field_header_release(&header);
    return header.inputs == task->digest || header.inputs == task->former_digest;
}

static bool has_saved_solve(const struct job *job, const struct task *solve, const struct journal *journal)
{
    return !access(saved_solution(job, solve->digest).path, F_OK) ||
           !access(saved_solution(job, solve->former_digest).path, F_OK) ||
           journal_find(journal, digest_of_entry(solve)).start ||
           journal_find(journal, former_digest_of_entry(solve)).start;
}

/* Collective. */
static bool has_stored_work(const struct job *job, const struct task *task, const struct journal *journal,
                            struct comm *comm)
{
    bool has_work = writes_file(task) && has_stored_output(job, task, comm);
    if (comm->rank == 0 && task->type->is_costly)
        has_work |= has_saved_solve(job, task, journal);
    return !comm_all(comm, !has_work);
}

/* A source is made anew for each mass, so sources are told apart by their digests. */
static const xmlChar *key_of(const struct job *job, const struct task *source)
{
    return BAD_CAST xml_string(&job->xml, "%016" PRIx64, source->digest);
}

/* Returns whether the job has any noise. */
static bool take_former_seeds(struct job *job)
{
    bool has_noise = false;
    for (struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        if (makes_noise(task)) {
            exchange_seeds(task);
            has_noise = true;
        }
        if (has_noise)
            set_digests(task, job->lattice);
    }
    return has_noise;
}

/* Collective. Gives today's seed back to each source that has no stored work from the former one. */
static void restore_unused_seeds(struct job *job, const struct journal *journal, struct comm *comm)
{
    xmlHashTable *in_use = xmlHashCreate(0);
    for (struct task *task = job->tasks; task < end_of_tasks(job) && !comm_agree(comm); task++) {
        const struct task *source = noise_behind(task);
        if (!source || !has_stored_work(job, task, journal, comm))
            continue;
        if (xmlHashUpdateEntry(in_use, key_of(job, source), task, NULL))
            status_fail(comm->status, MACHINE_FAILED, "out of host memory for the job's names");
    }
    for (struct task *task = job->tasks; task < end_of_tasks(job); task++)
        if (makes_noise(task) && !xmlHashLookup(in_use, key_of(job, task)))
            exchange_seeds(task);
    xmlHashFree(in_use, NULL);
}

int keep_former_noise(struct job *job, const struct journal *journal, struct comm *comm)
{
    if (!take_former_seeds(job))
        return SUCCESS;
    restore_unused_seeds(job, journal, comm);
    for (struct task *task = job->tasks; task < end_of_tasks(job) && !comm->status->code; task++)
        if (noise_behind(task))
            job_describe_again(job, task);
    return comm_agree(comm);
}
