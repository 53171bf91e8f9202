#include "job/job.h"

#include "dslash/staggered/staggered.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

struct parameter_block {
    struct parameter_block *next;
    max_align_t parameters[];
};

static void fail_for_memory(const struct job *job)
{
    status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for the job's tasks");
}

static void make_room_for_task(struct job *job)
{
    if (job->task_count < job->task_room)
        return;
    const int room = 2 * job->task_room + 16;
    struct task *grown = reallocarray(job->tasks, room, sizeof *grown);
    if (!grown) {
        fail_for_memory(job);
        return;
    }
    job->tasks = grown;
    job->task_room = room;
}

static void *copy_parameters(struct job *job, const void *parameters, size_t bytes)
{
    struct parameter_block *block = malloc(sizeof *block + bytes);
    if (!block) {
        fail_for_memory(job);
        return NULL;
    }
    block->next = job->parameter_blocks;
    job->parameter_blocks = block;
    return memcpy(block->parameters, parameters, bytes);
}

void job_append(struct job *job, const struct task *task, const void *parameters)
{
    const struct status *status = job->xml.status;
    job->solve_count += task->type->is_costly;
    if (job->task_count == MAX_TASKS)
        xml_fail(&job->xml, task->node, "the job is over the limit of %d tasks", MAX_TASKS);
    if (status->code)
        return;
    struct task copy = *task;
    copy.file.quarks = job->quarks;
    copy.parameters = parameters ? copy_parameters(job, parameters, task->type->parameter_bytes) : NULL;
    make_room_for_task(job);
    if (!status->code)
        job->tasks[job->task_count++] = copy;
}

int job_wanted_extent(const struct job *job)
{
    return job->has_long_links ? LEAST_EXTENT_FOR_LONG_LINKS : 0;
}

void job_release(struct job *job)
{
    while (job->parameter_blocks) {
        struct parameter_block *block = job->parameter_blocks;
        job->parameter_blocks = block->next;
        free(block);
    }
    free(job->tasks);
    xmlFreeDoc(job->xml.document);
}

const char *output_name(const struct job *job, const struct task *task)
{
    const struct field_file *file = &task->file;
    return task->shares_file
               ? xml_string(&job->xml, "%s/%s", file->path, file->dataset + strspn(file->dataset, "/"))
               : file->path;
}
