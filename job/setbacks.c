#include "job/setbacks.h"

#include "io/field_inspection.h"

#include <string.h>

enum { MOST_LISTED_BYTES = MESSAGE_SIZE / 3 };

bool is_setback(const struct job *job, const struct status *status)
{
    return job->field_count > 1 && (status->code == BAD_INPUT || status->code == NOT_CONVERGED);
}

void set_aside(struct job *job, const struct task *task, struct status *status)
{
    struct setbacks *all = &job->setbacks;
    const struct status cause = *status;
    const char *name = task->label[CFG_LABEL];
    status_clear(status);
    status_log(status, LOG_WARNING, "%s; the job goes on without the gauge field %s", cause.message, name);
    if (!all->count) {
        all->first_cause = xml_string(&job->xml, "%s", cause.message);
        all->names = name;
    } else if (strlen(all->names) < MOST_LISTED_BYTES) {
        all->names = xml_string(&job->xml, "%s, %s", all->names, name);
    } else {
        all->unlisted++;
    }
    all->count++;
    all->has_bad_input |= cause.code == BAD_INPUT;
}

int conclude_setbacks(const struct job *job, struct status *status)
{
    const struct setbacks *all = &job->setbacks;
    if (all->count)
        status_fail(status, all->has_bad_input ? BAD_INPUT : NOT_CONVERGED,
                    "%d of %d gauge fields %s not done: %s%s; the first cause is %s", all->count,
                    job->field_count, all->count == 1 ? "is" : "are", all->names,
                    all->unlisted ? ", and more that the warnings name" : "", all->first_cause);
    return status->code;
}

static int inspect_inputs(const struct job *job, const struct task *first, const struct task *end,
                          struct comm *comm)
{
    for (const struct task *task = first; task < end && !comm->status->code; task++) {
        struct field_header header;
        if (!reads_file(task))
            continue;
        field_file_inspect(&header, &task->file, job->lattice, comm);
        field_header_release(&header);
        xml_blame(&job->xml, task->node);
    }
    return comm->status->code;
}

/* The task behind those of the gauge field that `first` begins. */
static struct task *end_of_field(const struct job *job, struct task *first)
{
    struct task *end = first + 1;
    while (end < end_of_tasks(job) && !begins_field(end))
        end++;
    return end;
}

int set_aside_unreadable_fields(struct job *job, struct comm *comm)
{
    if (job->field_count < 2)
        return SUCCESS;
    struct task *first = job->tasks;
    int kept = 0;
    while (first < end_of_tasks(job) && !comm_agree(comm)) {
        struct task *end = end_of_field(job, first);
        if (inspect_inputs(job, first, end, comm) == BAD_INPUT) {
            set_aside(job, first, comm->status);
            for (const struct task *task = first; task < end; task++)
                job->solve_count -= task->type->is_costly;
        } else {
            memmove(job->tasks + kept, first, (end - first) * sizeof *first);
            kept += (int)(end - first);
        }
        first = end;
    }
    job->task_count = kept;
    if (!kept && !comm->status->code)
        return conclude_setbacks(job, comm->status);
    return comm_agree(comm);
}
