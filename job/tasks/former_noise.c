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

/* Collective. What is wrong with a file is left for later. */
static bool has_stored_work(const struct job *job, const struct task *task, const struct journal *journal,
                            struct comm *comm)
{
    struct field_header header = {0};
    if (writes_file(task) && field_file_inspect(&header, &task->file, job->lattice, comm) == BAD_INPUT)
        status_clear(comm->status);
    field_header_release(&header);
    bool has_work = header.inputs == task->digest || header.inputs == task->former_digest;
    if (comm->rank == 0 && task->type->is_costly)
        has_work = !access(saved_solution(job, task->digest).path, F_OK) ||
                   !access(saved_solution(job, task->former_digest).path, F_OK) ||
                   journal_find(journal, digest_of_entry(task)).start ||
                   journal_find(journal, former_digest_of_entry(task)).start;
    return !comm_all(comm, !has_work);
}

/* A source is made anew for each mass, so sources are told apart by their digests. */
static const xmlChar *key_of(const struct job *job, const struct task *source)
{
    return BAD_CAST xml_string(&job->xml, "%016" PRIx64, source->digest);
}

int keep_former_noise(struct job *job, const struct journal *journal, struct comm *comm)
{
    struct task *const end = job->tasks + job->task_count;
    int sources = 0;
    for (struct task *task = job->tasks; task < end; task++) {
        if (makes_noise(task)) {
            exchange_seeds(task);
            sources++;
        }
    }
    if (!sources)
        return SUCCESS;
    for (struct task *task = job->tasks; task < end; task++)
        set_digests(task, job->lattice);

    xmlHashTable *in_use = xmlHashCreate(0);
    for (struct task *task = job->tasks; task < end && !comm_agree(comm); task++) {
        const struct task *source = noise_behind(task);
        if (source && has_stored_work(job, task, journal, comm) &&
            xmlHashUpdateEntry(in_use, key_of(job, source), task, NULL))
            status_fail(comm->status, MACHINE_FAILED, "out of host memory for the job's names");
    }
    for (struct task *task = job->tasks; task < end; task++)
        if (makes_noise(task) && !xmlHashLookup(in_use, key_of(job, task)))
            exchange_seeds(task);
    xmlHashFree(in_use, NULL);

    for (struct task *task = job->tasks; task < end && !comm->status->code; task++)
        if (noise_behind(task))
            job_describe_again(job, task);
    return comm_agree(comm);
}
