#include "job/dialects/new_task.h"

#include "job/tasks/smear_links.h"

/* No job can give an object this name. */
#define IMPLIED_LINKS ""

struct task task_of(const struct task_type *type, const xmlNode *node)
{
    return (struct task){.type = type, .node = node, .link_smearing = NO_LINK_SMEARING};
}

void job_add(struct job *job, const struct task *task, const void *parameters)
{
    struct task own = *task;
    if (task->link_smearing.steps) {
        struct task smear = task_of(&smear_links_type, task->node);
        smear.is_implied = true;
        smear.operand_name[LINKS] = task->operand_name[LINKS];
        smear.object = own.operand_name[LINKS] = IMPLIED_LINKS;
        job_append(job, &smear, &task->link_smearing);
    }
    job_append(job, &own, parameters);
}
