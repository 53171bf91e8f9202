#include "job/tasks/smear_sink.h"

#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/workshop/workshop.h"

static const struct parameter parameters[] = {
    {MEMBER(struct source, profile), .use = IN_DIGEST},
    {MEMBER(struct source, at), .use = IN_DIGEST},
    {MEMBER(struct source, direction), .use = IN_DIGEST},
    {MEMBER(struct source, smearing.width), .use = IN_DIGEST},
    {MEMBER(struct source, smearing.steps), .use = IN_DIGEST},
    {MEMBER(struct source, smearing.left_out), .use = IN_DIGEST},
    {0},
};

static const struct source *sink_of(const struct task *task)
{
    return task->parameters;
}

static bool sink_uses_links(const struct task *task)
{
    return sink_of(task)->smearing.steps > 0;
}

static void add_sink(xmlNode *group, const struct task *task)
{
    const struct source *sink = sink_of(task);
    xml_add_text(group, "version", "5");
    add_profile(xml_add(group, "Sink"), "SinkType", NAMES(SINK_TYPES)[sink->profile], sink, task);
    xml_add_text(group, "j_decay", "%d", sink->direction);
}

static void record_sink(const struct job *job, struct task *task)
{
    const struct task *propagator = task->operand[FIRST];
    task->origin = propagator->origin;

    /* The short dialect contracts a smeared sink as it is. */
    if (!job->is_chroma && sink_of(task)->profile == POINT && propagator->provenance.stage == SINK_SMEARED) {
        task->record = propagator->record;
        task->config = propagator->config;
        return;
    }
    require_stage(job, task, FIRST, PROPAGATOR);
    xmlNode *root = new_record("SinkSmear");
    add_sink(xml_add(root, "PropSink"), task);
    inherit_group(root, propagator->record, "ForwardProp");
    inherit_group(root, propagator->record, "PropSource");
    if (!propagator->config)
        inherit_group(root, propagator->record, "Config_info");
    task->record = keep_record(job, record_text(root));

    /* Smearing a sink on a copy of the field, or on a stand-in, does not change where a propagator is from.
     */
    const bool is_on_own_field = propagator->origin == task->operand[LINKS]->origin;
    task->config = is_on_own_field ? named_links(task)->record : propagator->config;
}

/* A point sink changes nothing. */
static struct task *unchanged_propagator(struct task *task)
{
    return sink_of(task)->profile == POINT ? task->operand[FIRST] : NULL;
}

static void smear_sink(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct domain *domain = &w->context->domain;
    const struct source *sink = sink_of(task);
    const struct propagator *in = &object_of(w, task->operand[FIRST])->propagator;
    if (!is_dry(w) && task->chroma_input)
        measure_norms(w, task->operand[FIRST], entry,
                      (struct norm_tags){"Forward_prop_correlator", "forward_prop_corr", sink->direction});
    timers_switch(w->timers, SMEARING);
    if (sink->profile == SHELL)
        smear_columns(new_propagator(w, task)->column, in->column, SPINOR, w->width, &sink->smearing,
                      links_of(w, task), domain, &w->context->layout);
    if (sink->profile == WALL)
        propagator_sum_slices(new_propagator(w, task), in, sink->direction, domain);
    if (has_result(w))
        measure_norms(
            w, task, entry,
            (struct norm_tags){"SinkSmearedProp_correlator", "sink_smeared_prop_corr", sink->direction});
}

const struct task_type smear_sink_type = {
    .name = "sink_smear",
    .digest_number = SMEAR_SINK_TASK,
    .result = QUARK_OBJECT,
    .operands = {[LINKS] = LINKS_OBJECT, [FIRST] = QUARK_OBJECT},
    .parameter_bytes = sizeof(struct source),
    .parameters = parameters,
    .echoes_input = true,
    .may_stop_before = true,
    .uses_links = sink_uses_links,
    .record = record_sink,
    .equal_maker = unchanged_propagator,
    .run = smear_sink,
};
