#include "job/tasks/three_point/make_sequential.h"

#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/workshop/workshop.h"
#include "physics/contractions/wall_sink.h"

#include <string.h>

/* The smearing and the frame are in the digests of the operands. */
static const struct parameter parameters[] = {
    {MEMBER(struct sequential_spec, sink.hadron.kind), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.gamma), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.has_pion_source), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.is_lowered), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.diquark_parity), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.parity), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.has_unpolarised_part), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.polarisation), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.hadron.line), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.slice), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.momentum), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, sink.sign), .use = IN_DIGEST},
    {MEMBER(struct sequential_spec, end), .use = IN_DIGEST},
    {0},
};

static struct sequential_spec *spec_of(const struct task *task)
{
    return task->parameters;
}

void convert_sink_momentum(int out[3], const int in[3], const struct hadron *hadron)
{
    for (int axis = 0; axis < 3; axis++)
        out[axis] = hadron->kind == MESON_HADRON ? in[axis] : -in[axis];
}

static void check_quarks(const struct job *job, const struct task *task)
{
    const struct provenance *a = &task->operand[FIRST]->provenance;
    const struct provenance *b = task->operand[SECOND] ? &task->operand[SECOND]->provenance : a;
    if (memcmp(&a->frame, &b->frame, sizeof a->frame) != 0)
        xml_fail(&job->xml, task->node, "the two propagators differ in the place of their sources");
    if (memcmp(a->boundary, b->boundary, sizeof a->boundary) != 0)
        xml_fail(&job->xml, task->node, "the two propagators differ in the boundary");
    if (a->frame.slice >= job->lattice[a->frame.direction])
        xml_fail(&job->xml, task->node, "the propagator's record puts its source off the lattice");
    if (spec_of(task)->sink.frame.direction != a->frame.direction)
        xml_fail(&job->xml, task->node, "the sink lies across direction %d, but the source across %d",
                 spec_of(task)->sink.frame.direction, a->frame.direction);
}

/* Chroma's own tests have their sinks on the source, so its jobs only get a warning of that. */
static void check_slice(const struct job *job, const struct task *task)
{
    const struct sequential_spec *spec = spec_of(task);
    const struct frame *frame = &spec->sink.frame;
    const int slices = job->lattice[frame->direction];
    const bool is_on_source = spec->sink.slice == frame->slice;
    const bool is_cut_off = task->operand[FIRST]->provenance.is_cut[frame->direction] &&
                            frame->slice + spec->separation >= slices;
    if (spec->sink.slice >= slices)
        xml_fail(&job->xml, task->node, "the sink's slice %d is off the lattice, whose last is %d",
                 spec->sink.slice, slices - 1);
    else if (is_on_source && job->is_chroma)
        xml_log(&job->xml, task->node, LOG_WARNING,
                "<t_sink> is the source's slice %d, so no current can stand between the two", frame->slice);
    else if (is_on_source)
        xml_fail(&job->xml, task->node, "the separation %d puts the sink on the source's slice",
                 spec->separation);
    else if (spec->separation > slices)
        xml_fail(&job->xml, task->node, "the separation %d is longer than the lattice's %d slices",
                 spec->separation, slices);
    else if (is_cut_off)
        xml_fail(&job->xml, task->node,
                 "the separation %d from the slice %d crosses the boundary, which lets no quark pass",
                 spec->separation, frame->slice);
}

/* Three quarks that cross an antiperiodic boundary change sign. */
static void bind_sequential(const struct binding *binding, struct task *task)
{
    const struct provenance *quark = &task->operand[FIRST]->provenance;
    struct sequential_spec *spec = spec_of(task);
    struct hadron_sink *sink = &spec->sink;
    check_quarks(binding->job, task);
    sink->frame = quark->frame;
    if (!binding->job->is_chroma)
        sink->slice = (sink->frame.slice + spec->separation) % binding->job->lattice[sink->frame.direction];
    check_slice(binding->job, task);
    const bool crosses = quark->boundary[sink->frame.direction] < 0 && sink->slice < sink->frame.slice;
    sink->sign = crosses && sink->hadron.kind != MESON_HADRON ? -1 : 1;
}

static bool sequential_uses_links(const struct task *task)
{
    return is_covariant(&spec_of(task)->smearing);
}

static void add_hadron(xmlNode *group, const struct sequential_spec *spec)
{
    int p[3];
    convert_sink_momentum(p, spec->sink.momentum, &spec->sink.hadron);
    xml_add_text(group, "version", "2");
    xmlNode *tags = xml_add(group, "SeqSource");
    if (spec->chroma_group) {
        xml_add_children(tags, spec->chroma_group);
        return;
    }
    xml_add_text(tags, "version", "1");
    xml_add_text(tags, "SeqSourceType", "%s", spec->type);
    xml_add_text(tags, "j_decay", "%d", spec->sink.frame.direction);
    xml_add_text(tags, "t_sink", "%d", spec->sink.slice);
    xml_add_text(tags, "sink_mom", "%d %d %d", p[0], p[1], p[2]);
}

static void add_forward_propagator(xmlNode *list, const struct task *maker)
{
    xmlNode *record = xml_parse(maker->record), *elem = xml_add(list, "elem");
    xml_add_children(elem, record);
    if (maker->config)
        xml_add_document(elem, "Config_info", maker->config);
    xml_discard(record);
}

/* It belongs to the gauge field of its propagators, whatever links smear it. */
static void record_sequential(const struct job *job, struct task *task)
{
    const struct task *first = task->operand[FIRST];
    xmlNode *root = new_record("SequentialSource"), *smeared = xml_parse(first->record);
    xml_add_children(xml_add(root, "SeqSourceSinkSmear"),
                     xml_optional(&XML_QUIET_INPUT(job->xml.document), smeared, "PropSink"));
    xml_discard(smeared);
    add_hadron(xml_add(root, "SeqSource"), spec_of(task));
    xmlNode *list = xml_add(root, "ForwardProps");
    add_forward_propagator(list, first);
    if (task->operand[SECOND])
        add_forward_propagator(list, task->operand[SECOND]);
    if (!first->config)
        inherit_group(root, first->record, "Config_info");
    task->record = keep_record(job, record_text(root));
    task->config = first->config;
    task->origin = first->origin;
}

static void contract_quarks(struct workshop *w, const struct task *task, struct field *out)
{
    struct object *first = object_of(w, task->operand[FIRST]);
    struct object *second = task->operand[SECOND] ? object_of(w, task->operand[SECOND]) : first;
    struct loan of_first = borrow_quarks(first, ALL_COLUMNS);
    struct loan of_second = second == first ? (struct loan){0} : borrow_quarks(second, ALL_COLUMNS);
    if (!context_agree(w->context))
        make_sequential_source(out, &spec_of(task)->sink, &of_first.quarks,
                               second == first ? &of_first.quarks : &of_second.quarks, &w->context->domain);
    end_loan(&of_second);
    end_loan(&of_first);
}

static void smear_batch(struct workshop *w, const struct task *task, const struct field *bare,
                        const struct gauge *links, struct column_range batch)
{
    const struct sequential_spec *spec = spec_of(task);
    const struct field in = field_from_column(bare, batch.first);
    struct domain *domain = &w->context->domain;
    struct gaussian gaussian = spec->smearing.smearing;
    gaussian.has_one_slice =
        gaussian.left_out == spec->sink.frame.direction && !spec->smearing.displacement.length;
    gaussian.slice = spec->sink.slice;
    struct loan out = borrow_quarks(object_of(w, task), batch);
    if (is_covariant(&spec->smearing))
        smear_and_displace(&out.quarks, &in, batch.count, spec->end, &gaussian, &spec->smearing.displacement,
                           links, domain);
    else
        make_wall_sink(&out.quarks, &in, batch.count, spec->smearing.direction, domain);
    end_loan_with_changes(&out);
}

static void make_smeared_source(struct workshop *w, const struct task *task)
{
    struct pool scratch = {.device = &w->context->domain.device};
    struct field bare = propagator_create(&scratch, &w->context->layout);
    contract_quarks(w, task, &bare);
    timers_switch(w->timers, SMEARING);
    struct loan links = borrow_links_of(w, task, sequential_uses_links(task));
    for (int first = 0; first < SPINOR && !context_agree(w->context); first += w->way.width)
        smear_batch(w, task, &bare, &links.links,
                    (struct column_range){.first = first, .count = w->way.width});
    end_loan(&links);
    pool_release(&scratch);
}

static void make_sequential(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct sequential_spec *spec = spec_of(task);
    timers_switch(w->timers, SOURCES);
    struct object *object = new_quarks(w, task);
    if (is_covariant(&spec->smearing) || spec->smearing.profile == WALL) {
        make_smeared_source(w, task);
    } else {
        struct loan out = borrow_quarks(object, ALL_COLUMNS);
        contract_quarks(w, task, &out.quarks);
        end_loan_with_changes(&out);
    }
    measure_norms(w, task, entry,
                  (struct norm_tags){.group = "SeqSource_correlator",
                                     .name = "seqsource_corr",
                                     .direction = spec->sink.frame.direction});
}

const struct task_type make_sequential_type = {
    .name = "seqsource",
    .digest_number = MAKE_SEQUENTIAL_TASK,
    .result = QUARK_OBJECT,
    .operands = {[LINKS] = LINKS_OBJECT, [FIRST] = QUARK_OBJECT, [SECOND] = QUARK_OBJECT},
    .parameter_bytes = sizeof(struct sequential_spec),
    .parameters = parameters,
    .echoes_input = true,
    .may_stop_before = true,
    .bind = bind_sequential,
    .uses_links = sequential_uses_links,
    .record = record_sequential,
    .run = make_sequential,
};
