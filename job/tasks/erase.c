#include "job/tasks/erase.h"

#include "job/plan/bind.h"

static void forget_name(const struct binding *binding, struct task *task)
{
    if (xmlHashRemoveEntry(binding->makers, BAD_CAST task->object, NULL))
        xml_fail(&binding->job->xml, task->node, "there is no object \"%s\" at this point", task->object);
}

const struct task_type erase_type = {
    .name = "erase_named_obj",
    .digest_number = ERASE_TASK,
    .bind = forget_name,
};
