#include "job/dialects/three_point/chroma_three_point.h"

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_propagator.h"
#include "job/dialects/chroma_smearing.h"
#include "job/dialects/chroma_tags.h"
#include "job/dialects/chroma_task.h"
#include "job/dialects/new_task.h"
#include "job/tasks/smear_sink.h"
#include "job/tasks/three_point/hadron_names.h"

#include <string.h>

static const xmlNode *named_object(const struct xml_input *in, const struct task *task, const char *tag)
{
    return xml_required(in, xml_required(in, task->chroma_input, "NamedObject"), tag);
}

/* Of a list that must have some. */
static int count_elems(const struct xml_input *in, const xmlNode *list)
{
    int count = 0;
    for (xmlNode *elem = xmlFirstElementChild((xmlNode *)list); elem; elem = xmlNextElementSibling(elem))
        count += xml_is(elem, "elem");
    if (list && !count)
        xml_fail(in, list, "<%s> has no <elem>", list->name);
    return count;
}

/* Sets the task's first operands from a list of exactly so many names. */
static void read_operands(const struct xml_input *in, const xmlNode *list, int count, struct task *task)
{
    const int given = count_elems(in, list);
    if (list && given != count)
        xml_fail(in, list, "<%s> has %d <elem>, and needs %d", list->name, given, count);
    const xmlNode *elem = NULL;
    for (int n = 0; n < count && !in->status->code; n++) {
        elem = chroma_next_elem(in, list, elem);
        xml_mark_read(elem);
        task->operand_name[FIRST + n] = xml_text(in, elem);
    }
}

/* ---- SEQSOURCE ---- */

/* Chroma's nucleon sources take the diquark for antisymmetric. With a symmetric one they fail its own
 * loop-back test. Ours are the derivative of the two-point function for any diquark. */
static void warn_of_symmetric_diquark(const struct xml_input *in, const xmlNode *type,
                                      const struct hadron *hadron)
{
    if (!in->status->code && hadron->kind == NUCLEON_HADRON && has_symmetric_diquark(hadron))
        xml_log(in, type, LOG_WARNING,
                "this %s will differ from Chroma's, which is wrong for a symmetric <DiquarkSpin>",
                xml_text(in, type));
}

/* Version 1 has the tags in <Param> itself, and its sink lies across time. */
static void read_hadron(const struct xml_input *in, const xmlNode *parameters, struct sequential_spec *spec)
{
    struct hadron_sink *sink = &spec->sink;
    const bool is_flat = chroma_version(in, parameters, 1, 2) == 1;
    const xmlNode *group = is_flat ? parameters : xml_required(in, parameters, "SeqSource");
    const xmlNode *type = xml_required(in, group, is_flat ? "seq_src" : "SeqSourceType");
    const char *names[MAX_HADRON_NAMES];
    int momentum[3] = {0};
    list_hadron_names(names);
    spec->type = names[chroma_choice(in, type, names)];
    sink->hadron = hadron_named(in, type);
    warn_of_symmetric_diquark(in, type, &sink->hadron);
    sink->frame.direction = 3;
    if (!is_flat) {
        spec->chroma_group = group;
        chroma_version(in, group, 1, 1);
        xml_ints(in, xml_required(in, group, "j_decay"), &sink->frame.direction, 1, 0, 3);
    }
    xml_ints(in, xml_required(in, group, "t_sink"), &sink->slice, 1, 0, MAX_EXTENT);
    xml_ints(in, xml_required(in, group, "sink_mom"), momentum, 3, -MAX_EXTENT, MAX_EXTENT);
    convert_sink_momentum(sink->momentum, momentum, &sink->hadron);
}

/* Puts a task before this one that smears an operand's sink. No job can give an object the result's name. */
static void smear_operand(struct job *job, struct task *task, enum operand n, const struct source *sink)
{
    struct task smear = task_of(&smear_sink_type, task->node);
    smear.is_implied = true;
    smear.link_smearing = task->link_smearing;
    smear.operand_name[LINKS] = task->operand_name[LINKS];
    smear.operand_name[FIRST] = task->operand_name[n];
    smear.object = task->operand_name[n] = xml_string(&job->xml, " %s", task->operand_name[n]);
    job_add(job, &smear, sink);
}

void read_chroma_seqsource(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    struct sequential_spec spec = {.smearing = DEFAULT_PROFILE, .end = SINK_END};
    task->object = chroma_object_name(in, task, "seqsource_id");
    read_hadron(in, chroma_parameters(in, task), &spec);
    const bool takes_two = spec.sink.hadron.kind != MESON_HADRON && spec.sink.hadron.line == U_LINE;
    read_operands(in, named_object(in, task, "prop_ids"), takes_two ? 2 : 1, task);
    const bool has_fault = chroma_set_aside(in);
    read_chroma_sink(in, xml_required(in, task->chroma_input, "PropSink"), task, &spec.smearing);
    if (has_fault || in->status->code)
        return;

    const bool are_equal = takes_two && !strcmp(task->operand_name[FIRST], task->operand_name[SECOND]);
    smear_operand(job, task, FIRST, &spec.smearing);
    if (are_equal)
        task->operand_name[SECOND] = task->operand_name[FIRST];
    else if (takes_two)
        smear_operand(job, task, SECOND, &spec.smearing);
    job_add(job, task, &spec);
}

/* ---- Tasks that share an entry ---- */

/* Adds the task, and makes it ready to go on with the same entry and the same links. */
static void add_to_entry(struct job *job, struct task *task, const void *parameters)
{
    job_add(job, task, parameters);
    if (!job->xml.status->code)
        task->operand_name[LINKS] = end_of_tasks(job)[-1].operand_name[LINKS];
    task->link_smearing = NO_LINK_SMEARING;
    task->continues = true;
}

void read_chroma_seqprop_test(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    struct loop_back_spec spec = {.source = DEFAULT_PROFILE};
    read_chroma_source_smearing(in, xml_required(in, task->chroma_input, "PropSourceSmear"), task,
                                &spec.source);
    xml_ints(in, named_object(in, task, "gamma_insertion"), &spec.source_gamma, 1, 0, GAMMAS - 1);
    chroma_read_xml_file(in, task);
    task->operand_name[FIRST] = chroma_object_name(in, task, "seqprop_id");
    add_to_entry(job, task, &spec);
    read_operands(in, named_object(in, task, "sink_ids"), 2, task);
    add_to_entry(job, task, &spec);
}

/* The links have no boundary signs. */
static struct insertion_spec spec_for(const struct xml_input *in, const xmlNode *parameters,
                                      enum insertion_output output)
{
    struct insertion_spec spec = {.output = output,
                                  .plan = {.gammas = {[NO_LINK] = ALL_GAMMAS}, .boundary = {1, 1, 1, 1}}};
    xml_ints(in, xml_required(in, parameters, "mom2_max"), &spec.plan.momenta.max_square, 1, 0,
             MAX_MOMENTUM2);
    return spec;
}

void read_chroma_bar3ptfn(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task), *list = named_object(in, task, "seqprops");
    struct insertion_spec spec = spec_for(in, parameters, BAR3PTFN_FILE);
    spec.is_about_sink = true;
    spec.decay = 3;
    if (chroma_version(in, parameters, 6, 7) == 7)
        xml_ints(in, xml_required(in, parameters, "j_decay"), &spec.decay, 1, 0, 3);
    for (int n = 0; n < GAMMAS; n++)
        if (split_direction_of(n) >= 0)
            plan_point_split_current(&spec.plan, split_direction_of(n), n);
    spec.name = chroma_object_name(in, task, "bar3ptfn_file");
    spec.count = count_elems(in, list);
    task->operand_name[FIRST] = chroma_object_name(in, task, "prop_id");
    for (const xmlNode *elem = chroma_next_elem(in, list, NULL); elem;
         elem = chroma_next_elem(in, list, elem)) {
        xml_mark_read(elem);
        task->node = elem;
        task->operand_name[SECOND] = xml_text(in, xml_required(in, elem, "seqprop_id"));
        xml_ints(in, xml_required(in, elem, "gamma_insertion"), &spec.plan.source_gamma, 1, 0, GAMMAS - 1);
        add_to_entry(job, task, &spec);
        spec.number++;
    }
}

static void read_block_links(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                             struct insertion_plan *plan)
{
    struct solve_spec state = default_solve_spec();
    read_chroma_state(in, parameters, task, &state);
    memcpy(plan->boundary, state.action.boundary, sizeof plan->boundary);
    memcpy(plan->phases, state.action.phases, sizeof plan->phases);
}

/* Each version adds tags to those before it. */
static void read_block_parameters(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                                  struct insertion_spec *spec)
{
    const int version = chroma_version(in, parameters, 1, 5);
    const xmlNode *links = xml_required(in, parameters, "links_max");
    const xmlNode *canonical = version >= 3 ? xml_required(in, parameters, "canonical") : NULL;
    int most_links = 0;
    bool is_canonical = false;
    xml_ints(in, links, &most_links, 1, 0, MAX_EXTENT);
    xml_flag(in, canonical, &is_canonical);
    if (version >= 2)
        xml_flag(in, xml_required(in, parameters, "use_sink_offset"), &spec->is_about_sink);
    if (version >= 5) {
        xml_flag(in, xml_required(in, parameters, "time_reverse"), &spec->blocks.reverses_time);
        xml_flag(in, xml_required(in, parameters, "translate"), &spec->blocks.counts_from_source);
    }
    if (version >= 4 && chroma_optional(in, parameters, "FermState"))
        read_block_links(in, parameters, task, &spec->plan);
    for (int path = 0; path < NO_LINK && most_links; path++)
        spec->plan.gammas[path] = ALL_GAMMAS;
    if (most_links > 1)
        chroma_refuse(in, links);
    chroma_set_aside(in);
    if (is_canonical)
        chroma_refuse(in, canonical);
    chroma_set_aside(in);
}

void read_chroma_building_blocks(struct job *job, struct task *task)
{
    const struct xml_input *in = &job->xml;
    const xmlNode *parameters = chroma_parameters(in, task);
    struct insertion_spec spec = spec_for(in, parameters, BUILDING_BLOCK_FILES);
    read_block_parameters(in, parameters, task, &spec);
    chroma_read_xml_file(in, task);

    const xmlNode *group = xml_required(in, task->chroma_input, "BuildingBlocks");
    const xmlNode *list = xml_required(in, group, "BkwdProps");
    chroma_pass_over(group, NAMES("OutFileName"));
    spec.count = count_elems(in, list);
    task->operand_name[LINKS] = xml_text(in, xml_required(in, group, "GaugeId"));
    task->operand_name[FIRST] = xml_text(in, xml_required(in, group, "FrwdPropId"));
    for (const xmlNode *elem = chroma_next_elem(in, list, NULL); elem;
         elem = chroma_next_elem(in, list, elem)) {
        xml_mark_read(elem);
        task->node = elem;
        task->operand_name[SECOND] = xml_text(in, xml_required(in, elem, "BkwdPropId"));
        chroma_choice(in, xml_required(in, elem, "BkwdPropG5Format"), NAMES("G5_B_G5"));
        xml_ints(in, xml_required(in, elem, "GammaInsertion"), &spec.plan.source_gamma, 1, 0, GAMMAS - 1);
        spec.blocks.flavour =
            xml_choice(in, xml_required(in, elem, "Flavor"), NAMES("U", "D", "S", "C", "B", "T"), 0);
        spec.name = xml_text(in, xml_required(in, elem, "BBFileNamePattern"));
        add_to_entry(job, task, &spec);
        spec.number++;
    }
}
