#include "job/tasks/three_point/loop_back.h"

#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/tasks/three_point/hadron_names.h"
#include "job/xml/xml_output.h"
#include "physics/contractions/three_point/insertions.h"
#include "physics/contractions/three_point/sequential_source.h"

#include <string.h>

static const struct parameter parameters[] = {
    {MEMBER(struct loop_back_spec, source_gamma), .use = IN_DIGEST},
    {MEMBER(struct loop_back_spec, source.profile), .use = IN_DIGEST},
    {MEMBER(struct loop_back_spec, source.smearing.width), .use = IN_DIGEST},
    {MEMBER(struct loop_back_spec, source.smearing.steps), .use = IN_DIGEST},
    {MEMBER(struct loop_back_spec, source.smearing.left_out), .use = IN_DIGEST},
    {0},
};

static struct loop_back_spec *spec_of(const struct task *task)
{
    return task->parameters;
}

/* For the second task. */
static const struct task *sequential_before(const struct task *task)
{
    return task[-1].operand[FIRST];
}

static void bind_loop_back(const struct binding *binding, struct task *task)
{
    const struct job *job = binding->job;
    struct loop_back_spec *spec = spec_of(task);
    if (!task->continues) {
        require_stage(job, task, FIRST, SEQUENTIAL_PROPAGATOR);
        memcpy(spec->source.at, task->operand[FIRST]->provenance.frame.origin, sizeof spec->source.at);
        return;
    }
    const struct task *sequential = sequential_before(task);
    spec->hadron = hadron_of_record(&job->xml, sequential->record, task->node);
    for (enum operand n = FIRST; n < OPERANDS; n++) {
        require_stage(job, task, n, SINK_SMEARED);
        if (memcmp(&task->operand[n]->provenance.frame, &sequential->provenance.frame,
                   sizeof(struct frame)) != 0)
            xml_fail(&job->xml, task->node, "\"%s\" and \"%s\" differ in the place of their sources",
                     task->operand_name[n], sequential->object);
    }
}

static bool loop_back_uses_links(const struct task *task)
{
    return is_covariant(&spec_of(task)->source);
}

/* The sum over the lattice of the local insertion of 1, which has the plan's one momentum. */
static dcomplex overlap(struct workshop *w, struct insertion_plan *plan, const struct field *left,
                        const struct field *right)
{
    struct pool pool = {.device = &w->context->domain.device};
    struct insertions insertions;
    dcomplex sum = {0, 0};
    plan->gammas[NO_LINK] = 1 << UNIT_GAMMA;
    if (!context_agree(w->context))
        measure_insertions(&insertions, &pool, plan, left, right, NULL, &w->context->domain);
    const int slices = has_result(w) ? w->job->lattice[plan->frame.direction] : 0;
    for (int t = 0; t < slices; t++)
        sum = dadd(sum, insertion_of(&insertions, NO_LINK, UNIT_GAMMA, 0)[t]);
    pool_release(&pool);
    return sum;
}

static void add_complex(xmlNode *group, const char *name, dcomplex z)
{
    xmlNode *parts = xml_add(group, name);
    xml_add_reals(parts, "re", &z.re, 1);
    xml_add_reals(parts, "im", &z.im, 1);
}

static void add_square(xmlNode *group, const char *name, dcomplex z)
{
    xml_add_reals(group, name, &(double){z.re * z.re + z.im * z.im}, 1);
}

/* Smearing is Hermitian, so smearing the source serves for smearing the propagator. */
void report_loop_back(struct workshop *w, const struct task *task, const struct task *sequential,
                      const struct source *source, int source_gamma, xmlNode *entry)
{
    const struct provenance *p = &sequential->provenance;
    struct pool scratch = {.device = &w->context->domain.device};
    struct field at_source = propagator_create(&scratch, &w->context->layout);
    struct loan links = borrow_links_of(w, task, is_covariant(source));
    if (!context_agree(w->context))
        make_source(&at_source, source, &links.links, &w->context->domain);
    end_loan(&links);
    struct loan loan = borrow_quarks(object_of(w, sequential), ALL_COLUMNS);
    const dcomplex value =
        overlap(w, &(struct insertion_plan){.frame = p->frame, .source_gamma = source_gamma}, &loan.quarks,
                &at_source);
    end_loan(&loan);
    pool_release(&scratch);

    const int *momentum = p->hadron.momentum;
    xmlNode *group = has_result(w) ? xml_add(entry, "LoopBackTest") : NULL;
    xml_add_text(group, "seq_src", "%s", p->hadron.type);
    xml_add_text(group, "gamma_insertion", "%d", source_gamma);
    xml_add_text(group, "j_decay", "%d", p->frame.direction);
    xml_add_text(group, "t_srce", "%d %d %d %d", XYZT(p->frame.origin));
    xml_add_text(group, "t_source", "%d", p->frame.slice);
    xml_add_text(group, "t_sink", "%d", p->hadron.slice);
    xml_add_text(group, "sink_mom", "%d %d %d", momentum[0], momentum[1], momentum[2]);
    add_complex(group, "source_value", value);
}

/* Opens the line of the first propagator, and closes it again. As in Chroma, the weight is that of <sink_mom>
 * for baryons too, there is no boundary sign, and the two u quarks count twice. */
static dcomplex two_point_at_sink(struct workshop *w, const struct task *task)
{
    const struct loop_back_spec *spec = spec_of(task);
    const struct provenance *p = &sequential_before(task)->provenance;
    struct hadron_sink sink = {
        .hadron = spec->hadron, .frame = p->frame, .slice = p->hadron.slice, .sign = 1};
    struct insertion_plan plan = {.frame = p->frame};
    memcpy(sink.momentum, p->hadron.momentum, sizeof sink.momentum);
    sink.hadron.has_pion_source = false;
    sink.hadron.line = D_LINE;
    if (spec->hadron.kind == MESON_HADRON)
        plan.source_gamma = spec->source_gamma ^ (spec->hadron.has_pion_source ? GAMMA_5 : 0);

    struct pool scratch = {.device = &w->context->domain.device};
    struct field open = propagator_create(&scratch, &w->context->layout);
    struct loan loan = borrow_quarks(object_of(w, task->operand[SECOND]), ALL_COLUMNS);
    if (!context_agree(w->context))
        make_sequential_source(&open, &sink, &loan.quarks, &loan.quarks, &w->context->domain);
    end_loan(&loan);
    loan = borrow_quarks(object_of(w, task->operand[FIRST]), ALL_COLUMNS);
    const dcomplex value = overlap(w, &plan, &open, &loan.quarks);
    end_loan(&loan);
    pool_release(&scratch);
    const bool has_two_lines = spec->hadron.kind != MESON_HADRON && spec->hadron.line == U_LINE;
    return dscale(has_two_lines ? 2 : 1, value);
}

/* The first task has left its number in the group, with all its digits. */
static void add_comparison(const struct job *job, xmlNode *group, dcomplex at_sink)
{
    const struct xml_input *in = &XML_QUIET_INPUT(job->xml.document);
    const xmlNode *parts = xml_optional(in, group, "source_value");
    dcomplex at_source = {NAN, NAN};
    xml_reals(in, xml_optional(in, parts, "re"), &at_source.re, 1);
    xml_reals(in, xml_optional(in, parts, "im"), &at_source.im, 1);
    add_complex(group, "twopt_sink", at_sink);
    add_complex(group, "diff", dsub(at_source, at_sink));
    add_square(group, "norm2_source_value", at_source);
    add_square(group, "norm2_twopt_sink", at_sink);
    add_square(group, "norm2_diff", dsub(at_source, at_sink));
}

static void test_loop_back(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct loop_back_spec *spec = spec_of(task);
    const struct task *first = task->operand[FIRST];
    timers_switch(w->timers, MEASURING);
    if (task->continues) {
        const dcomplex at_sink = two_point_at_sink(w, task);
        if (has_result(w) && entry)
            add_comparison(w->job, xmlLastElementChild(entry), at_sink);
        return;
    }
    measure_norms(w, first, entry,
                  (struct norm_tags){.group = "Seqprop_correlator",
                                     .name = "seqprop_corr",
                                     .direction = first->provenance.frame.direction});
    report_loop_back(w, task, first, &spec->source, spec->source_gamma, entry);
}

const struct task_type loop_back_type = {
    .name = "SeqPropTest",
    .digest_number = LOOP_BACK_TASK,
    .operands = {[LINKS] = LINKS_OBJECT, [FIRST] = QUARK_OBJECT, [SECOND] = QUARK_OBJECT},
    .parameter_bytes = sizeof(struct loop_back_spec),
    .parameters = parameters,
    .echoes_input = true,
    .runs_whole_entry = true,
    .gives_result = true,
    .may_stop_before = true,
    .bind = bind_loop_back,
    .uses_links = loop_back_uses_links,
    .run = test_loop_back,
};
