#include "job/workshop/workshop.h"

#include "job/xml/xml_output.h"

qv_context_info context_info(const struct workshop *w)
{
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    qv_context_describe(w->context, &info);
    return info;
}

const struct propagator *new_propagator(const struct workshop *w, const struct task *task)
{
    struct object *object = object_of(w, task);
    object->pool.device = &w->context->domain.device;
    object->propagator = propagator_create(&object->pool, &w->context->domain);
    return &object->propagator;
}

const struct gauge *links_of(const struct workshop *w, const struct task *task)
{
    return &object_of(w, task->operand[LINKS])->gauge->links;
}

void release_all_but_the_solution(struct solving *s, bool keeps_multigrid)
{
    qv_field_destroy(s->source);
    qv_solver_destroy(s->solver);
    qv_operator_destroy(s->op);
    qv_multigrid_destroy(keeps_multigrid ? NULL : s->multigrid);
    *s = (struct solving){keeps_multigrid ? s->multigrid : NULL, .solution = s->solution, .width = s->width};
}

void solving_release(struct solving *solving)
{
    release_all_but_the_solution(solving, false);
    qv_field_destroy(solving->solution);
    solving->solution = NULL;
}

void observe_links(struct workshop *w, struct object *object, const struct gauge_averages *averages)
{
    timers_switch(w->timers, MEASURING);
    if (averages)
        object->facts.averages = *averages;
    else
        measure_gauge(&object->facts.averages, &object->gauge->links, &w->context->domain);
    measure_polyakov_loops(object->facts.loops, &object->gauge->links, &w->context->domain);
}

void measure_norms(struct workshop *w, const struct task *maker, xmlNode *entry, struct norm_tags tags)
{
    struct domain *domain = &w->context->domain;
    const int slices = w->job->lattice[tags.direction];
    double sum = 0;
    timers_switch(w->timers, MEASURING);
    slice_norms(w->norms[0], object_of(w, maker)->propagator.column, SPINOR, tags.direction, domain);
    xml_add_reals(tags.group ? xml_add(entry, tags.group) : entry, tags.name, w->norms[0], slices);
    for (int t = 0; t < slices; t++)
        sum += w->norms[0][t];
    if (!isfinite(sum))
        status_fail(domain->status, BAD_INPUT, "%s holds NaN or infinity",
                    maker->file.path ? maker->file.path : "the result");
}
