#include "job/tasks/erase.h"

#include "job/plan/bind.h"

/* The second key of such a name among the makers. */
#define UNKEPT BAD_CAST "unkept object"

void name_unkept_object(const struct binding *binding, struct task *task, const char *name)
{
    const struct xml_input *in = &binding->job->xml;
    if (xmlHashLookup(binding->makers, BAD_CAST name))
        xml_fail(in, task->node, "the object \"%s\" exists already", name);
    else if (xmlHashUpdateEntry2(binding->makers, BAD_CAST name, UNKEPT, task, NULL))
        status_fail(in->status, MACHINE_FAILED, "out of host memory for the job's names");
}

static void forget_name(const struct binding *binding, struct task *task)
{
    if (xmlHashRemoveEntry(binding->makers, BAD_CAST task->object, NULL) &&
        xmlHashRemoveEntry2(binding->makers, BAD_CAST task->object, UNKEPT, NULL))
        xml_fail(&binding->job->xml, task->node, "there is no object \"%s\" at this point", task->object);
}

const struct task_type erase_type = {
    .name = "erase_named_obj",
    .digest_number = ERASE_TASK,
    .bind = forget_name,
};
