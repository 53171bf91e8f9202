#include "job/workshop/workshop.h"

#include "job/xml/xml_output.h"

struct object *new_links(struct workshop *w, const struct task *task)
{
    object_create_links(object_of(w, task), &w->storeroom);
    return object_of(w, task);
}

struct object *new_quarks(struct workshop *w, const struct task *task)
{
    object_create_quarks(object_of(w, task), &w->storeroom);
    return object_of(w, task);
}

struct loan borrow_links_of(const struct workshop *w, const struct task *task, bool needs_them)
{
    return needs_them ? borrow_links(object_of(w, task->operand[LINKS])) : (struct loan){0};
}

void observe_links(struct workshop *w, const struct loan *loan, const struct gauge_averages *averages)
{
    struct gauge_facts *facts = &loan->object->facts;
    timers_switch(w->timers, MEASURING);
    if (averages)
        facts->averages = *averages;
    else
        measure_gauge(&facts->averages, &loan->links, &w->context->domain);
    measure_polyakov_loops(facts->loops, &loan->links, &w->context->domain);
}

int stop_within_task(struct workshop *w)
{
    struct comm *comm = &w->context->domain.comm;
    if (comm_all(comm, !stop_is_due(&w->stop)))
        return SUCCESS;
    w->is_stopping = true;
    return stop_now(&w->stop, comm);
}

int norms_of(struct workshop *w, const struct task *maker, int direction)
{
    struct loan loan = borrow_quarks(object_of(w, maker), ALL_COLUMNS);
    slice_norms(w->norms[0], &loan.quarks, direction, &w->context->domain);
    end_loan(&loan);
    return context_agree(w->context);
}

void measure_norms(struct workshop *w, const struct task *maker, xmlNode *entry, struct norm_tags tags)
{
    const int slices = w->job->lattice[tags.direction];
    if (context_agree(w->context))
        return;
    timers_switch(w->timers, MEASURING);
    if (norms_of(w, maker, tags.direction) || is_dry(w))
        return;
    xml_add_reals(tags.group ? xml_add(entry, tags.group) : entry, tags.name, w->norms[0], slices);

    double sum = 0;
    for (int t = 0; t < slices; t++)
        sum += w->norms[0][t];
    if (!isfinite(sum))
        status_fail(&w->context->status, BAD_INPUT, "%s holds NaN or infinity",
                    maker->file.path ? maker->file.path : "the result");
}
