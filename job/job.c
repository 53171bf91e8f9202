#include "job/job.h"

#include <stdlib.h>

void job_release(struct job *job)
{
    xmlFreeDoc(job->xml.document);
    free(job->tasks);
}

struct task task_of(enum task_kind kind, const xmlNode *node)
{
    return (struct task){kind, node, .link_smearing = NO_LINK_SMEARING, .source.direction = 3,
                         .solve = {QV_ACTION_INIT, QV_SOLVER_OPTIONS_INIT,
                                   .multigrid = QV_MULTIGRID_OPTIONS_INIT, .slack = 1}};
}

static void append(struct job *job, const struct task *task)
{
    struct status *status = job->xml.status;
    if (job->task_count == MAX_TASKS)
        xml_fail(&job->xml, task->node, "the job is over the limit of %d tasks", MAX_TASKS);
    if (!status->code && job->task_count == job->task_room) {
        job->task_room = 2 * job->task_room + 16;
        struct task *grown = reallocarray(job->tasks, job->task_room, sizeof *grown);
        if (grown)
            job->tasks = grown;
        else
            status_fail(status, MACHINE_FAILED, "out of host memory for the job's tasks");
    }
    if (!status->code)
        job->tasks[job->task_count++] = *task;
    job->solve_count += task->kind == SOLVE;
}

void job_add(struct job *job, const struct task *task)
{
    struct task own = *task;
    if (task->kind != SMEAR_LINKS && task->link_smearing.steps) {
        struct task smear = task_of(SMEAR_LINKS, task->node);
        smear.is_implied = true;
        smear.link_smearing = task->link_smearing;
        smear.operand_name[LINKS] = task->operand_name[LINKS];
        smear.object = own.operand_name[LINKS] = ""; /* which no job can name */
        append(job, &smear);
    }
    append(job, &own);
}

const char *output_name(const struct job *job, const struct task *task)
{
    const struct field_file *file = &task->file;
    return task->shares_file
               ? xml_string(&job->xml, "%s/%s", file->path, file->dataset + strspn(file->dataset, "/"))
               : file->path;
}
