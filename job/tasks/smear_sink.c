#include "job/tasks/smear_sink.h"

#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/workshop/workshop.h"
#include "physics/contractions/wall_sink.h"

static const struct parameter parameters[] = {
    {MEMBER(struct source, profile), .use = IN_DIGEST},
    {MEMBER(struct source, at), .use = IN_DIGEST},
    {MEMBER(struct source, direction), .use = IN_DIGEST},
    {MEMBER(struct source, smearing.width), .use = IN_DIGEST},
    {MEMBER(struct source, smearing.steps), .use = IN_DIGEST},
    {MEMBER(struct source, smearing.left_out), .use = IN_DIGEST},
    BOOST_AND_DISPLACEMENT_PARAMETERS,
    {0},
};

static const struct source *sink_of(const struct task *task)
{
    return task->parameters;
}

static bool sink_uses_links(const struct task *task)
{
    return sink_of(task)->smearing.steps > 0 || is_displaced(task);
}

static bool is_plain_point(const struct task *task)
{
    return sink_of(task)->profile == POINT && !is_displaced(task);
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
    if (!job->is_chroma && is_plain_point(task) && propagator->provenance.stage == SINK_SMEARED) {
        task->record = propagator->record;
        task->config = propagator->config;
        return;
    }
    require_stage(job, task, FIRST, PROPAGATOR);
    if (is_fermion(propagator))
        xml_fail(&job->xml, task->node, "the object \"%s\" is a fermion, and no propagator",
                 propagator->object);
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

static struct task *unchanged_propagator(struct task *task)
{
    return is_plain_point(task) ? task->operand[FIRST] : NULL;
}

static void smear_batch(struct workshop *w, const struct task *task, const struct gauge *links,
                        struct column_range batch)
{
    const struct source *sink = sink_of(task);
    struct loan in = borrow_quarks(object_of(w, task->operand[FIRST]), batch);
    struct loan out = borrow_quarks(object_of(w, task), batch);
    if (is_covariant(sink))
        smear_and_displace(&out.quarks, &in.quarks, batch.count, SINK_END, &sink->smearing,
                           &sink->displacement, links, &w->context->domain);
    else
        make_wall_sink(&out.quarks, &in.quarks, batch.count, sink->direction, &w->context->domain);
    end_loan_with_changes(&out);
    end_loan(&in);
}

static void make_smeared_propagator(struct workshop *w, const struct task *task)
{
    struct loan links = borrow_links_of(w, task, is_covariant(sink_of(task)));
    new_quarks(w, task);
    for (int first = 0; first < SPINOR && !context_agree(w->context); first += w->way.width)
        smear_batch(w, task, &links.links, (struct column_range){.first = first, .count = w->way.width});
    end_loan(&links);
}

static void smear_sink(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const int direction = sink_of(task)->direction;
    const struct norm_tags before = {
        .group = "Forward_prop_correlator", .name = "forward_prop_corr", .direction = direction};
    const struct norm_tags after = {
        .group = "SinkSmearedProp_correlator", .name = "sink_smeared_prop_corr", .direction = direction};
    if (task->chroma_input)
        measure_norms(w, task->operand[FIRST], entry, before);
    timers_switch(w->timers, SMEARING);
    if (task->holder == task)
        make_smeared_propagator(w, task);
    measure_norms(w, task, entry, after);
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
