#include "job/tasks/plaquette.h"

#include "job/workshop/workshop.h"

static void measure_plaquette(struct workshop *w, const struct task *task, xmlNode *entry)
{
    report_plaquettes(entry, &object_of(w, task->operand[LINKS])->facts.averages);
}

const struct task_type plaquette_type = {
    .name = "Plaquette",
    .digest_number = PLAQUETTE_TASK,
    .operands = {[LINKS] = LINKS_OBJECT},
    .gives_result = true,
    .may_stop_before = true,
    .run = measure_plaquette,
};
