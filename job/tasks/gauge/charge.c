#include "job/tasks/gauge/charge.h"

#include "job/plan/parameters.h"
#include "job/workshop/workshop.h"
#include "job/xml/xml_output.h"
#include "physics/gauge/clovers.h"

static const struct parameter parameters[] = {
    {MEMBER(struct charge_spec, k5), .use = IN_DIGEST},
    {0},
};

static void measure_charge(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct charge_spec *spec = task->parameters;
    double charge = NAN;
    timers_switch(w->timers, MEASURING);
    struct loan loan = borrow_links_of(w, task, true);
    if (!context_agree(w->context))
        measure_improved_charge(&charge, &loan.links, spec->k5, &w->context->domain);
    end_loan(&loan);
    if (!has_result(w))
        return;
    xml_add_reals(entry, "k5", &spec->k5, 1);
    xml_add_reals(entry, "qtop", &charge, 1);
}

const struct task_type charge_type = {
    .name = "QTop",
    .digest_number = CHARGE_TASK,
    .operands = {[LINKS] = LINKS_OBJECT},
    .parameter_bytes = sizeof(struct charge_spec),
    .parameters = parameters,
    .gives_result = true,
    .may_stop_before = true,
    .run = measure_charge,
};
