#include "job/plan/origins.h"

#include <math.h>
#include <string.h>

/* By a script, which then states any links that it has used. */
static bool is_derived(const struct ending *source)
{
    static const char mark[] = "QUIVER_DERIVED_";
    return !strncmp(source->type, mark, strlen(mark));
}

/* A source that takes the links into account at all, a propagator, or what claims a field in its record. */
static bool belongs_to_a_field(const struct task *maker)
{
    const struct provenance *p = &maker->provenance;
    if (p->stage == SOURCE)
        return p->source.uses_links || (is_derived(&p->source) && maker->origin->identity.kind);
    return is_solved_stage(p->stage) || is_sequential_stage(p->stage) || maker->origin->identity.kind;
}

static bool is_fixed_copy(const struct task *copy, const struct task *field)
{
    return changes_gauge(copy) && copy->operand[LINKS]->origin == field;
}

/* Whether the job itself makes one from the other. */
static bool differ_by_gauge(const struct task *a, const struct task *b)
{
    return is_fixed_copy(a, b) || is_fixed_copy(b, a);
}

/* A job must name a gauge field even if it only contracts. */
static bool has_stand_in(const struct task *task, const struct task *origin)
{
    const struct task *field = task->operand[LINKS]->origin;
    const bool uses_links = task->type->uses_links && task->type->uses_links(task);
    return !uses_links && (field->may_be_stand_in || differ_by_gauge(field, origin));
}

/* One that is smeared on unit links serves any field that is gauge-fixed. */
static bool is_free_source(const struct task *maker)
{
    const char *made_on = maker->origin->identity.kind;
    return maker->provenance.stage == SOURCE && made_on && !strcmp(made_on, "unit");
}

static bool is_unread(const struct task *origin)
{
    return origin->type->result == LINKS_OBJECT && !origin->identity.fingerprint;
}

/* Whether the links of one will tell more than its record. */
static bool must_wait(const struct task *a, const struct task *b)
{
    return (is_unread(a) && (is_unread(b) || !isnan(b->identity.plaquette))) ||
           (is_unread(b) && !isnan(a->identity.plaquette));
}

static enum kinship kinship_of(const struct task *a, const struct task *b)
{
    if (differ_by_gauge(a, b))
        return OTHER_FIELD;
    return must_wait(a, b) ? compare_generations(&a->identity, &b->identity)
                           : compare_fields(&a->identity, &b->identity);
}

static const char *name_of_object(const struct job *job, const struct task *maker)
{
    const struct task *origin = maker->origin;
    if (origin->type->result == LINKS_OBJECT)
        return xml_string(&job->xml, "the object \"%s\"", maker->object);
    if (origin->file.dataset)
        return xml_string(&job->xml, "%s: %s", origin->file.path, origin->file.dataset);
    return origin->file.path;
}

static const char *name_of_input(const struct job *job, const struct task *field)
{
    if (field->file.path)
        return field->file.path;
    return xml_string(&job->xml, "the generated field \"%s\"",
                      job->is_chroma ? field->object : field->label[CFG_LABEL]);
}

static const char *name_of_field(const struct job *job, const struct task *field)
{
    const struct task *input = field;
    while (changes_gauge(input))
        input = input->operand[LINKS]->origin;
    return xml_string(&job->xml, "%s%s", input == field ? "" : "the gauge-fixed copy of ",
                      name_of_input(job, input));
}

/* One file cannot be right for several fields, unless they are copies. */
static bool serves_several_fields(const struct job *job, const struct task *read)
{
    const struct task *first = job->tasks, *last = end_of_tasks(job) - 1;
    if (job->is_chroma || first->label[CFG_LABEL] == last->label[CFG_LABEL])
        return false;
    return !strcasestr(xml_text(&job->xml, xml_attribute(read->node, "file")), "{cfg}");
}

static const char *why_it_goes_on(enum kinship kinship, const struct task *maker)
{
    if (kinship == UNCERTAIN)
        return "if it was not, the results are wrong";
    return is_free_source(maker) ? "it is smeared on unit links" : "this task uses no links";
}

/* A Chroma job names the links of each task itself, and gets what Chroma gives. */
static bool needs_links_of_solve(const struct job *job, const struct task *task)
{
    return !job->is_chroma && task->type->has_currents && task->type->uses_links(task);
}

static void check_operand(const struct job *job, const struct task *task, const struct task *maker)
{
    struct task *origin = maker->origin;
    const struct task *field = task->operand[LINKS]->origin;
    if (origin == field || !belongs_to_a_field(maker))
        return;
    const enum kinship kinship = kinship_of(origin, field);
    if (kinship != OTHER_FIELD && needs_links_of_solve(job, task) &&
        differ_by_smearing(&origin->identity, &field->identity)) {
        xml_fail(&job->xml, task->node,
                 "the currents need the links of the solve, and those of %s were smeared otherwise than %s; "
                 "give that job's <output links=\"FILE.lime\"/> as the gauge file, or leave out the currents",
                 name_of_object(job, maker), name_of_field(job, field));
        return;
    }
    if (kinship == SAME_FIELD || (kinship == UNCERTAIN && must_wait(origin, field)))
        return;
    const struct xml_input *in = &job->xml;
    const xmlNode *place = job->is_chroma ? task->node : origin->node;
    const char *finding = xml_string(in,
                                     kinship == OTHER_FIELD ? "%s was made on another gauge field than %s"
                                                            : "cannot tell whether %s was made on %s",
                                     name_of_object(job, maker), name_of_field(job, field));
    if (!is_free_source(maker) && serves_several_fields(job, origin)) {
        xml_fail(in, place, "%s; with several gauge fields, its name needs {cfg}", finding);
    } else if (kinship == OTHER_FIELD && !is_free_source(maker) && !has_stand_in(task, origin)) {
        xml_fail(in, place, "%s", finding);
    } else if (origin->warned_of != field) {
        xml_log(in, place, LOG_WARNING, "%s; %s", finding, why_it_goes_on(kinship, maker));
        origin->warned_of = field;
    }
}

void check_origins(const struct job *job, const struct task *task)
{
    const struct task *first = task->operand[FIRST], *second = task->operand[SECOND];
    if (!task->operand[LINKS] || !first || job->xml.status->code)
        return;
    check_operand(job, task, first);
    if (!second || second->origin == first->origin)
        return;
    check_operand(job, task, second);
    const bool is_known =
        differ_by_gauge(first->origin, second->origin) || !must_wait(first->origin, second->origin);
    if (is_known && kinship_of(first->origin, second->origin) == OTHER_FIELD)
        xml_fail(&job->xml, task->node, "%s and %s were made on different gauge fields",
                 name_of_object(job, first), name_of_object(job, second));
}

void check_field(struct job *job, const struct task *gauge, double plaquette, const char *fingerprint)
{
    struct field_identity *identity = &gauge->origin->identity;
    identity->lattice = job->lattice;
    identity->plaquette = plaquette;
    identity->fingerprint = xml_string(&job->xml, "%s", fingerprint);
    for (const struct task *task = gauge + 1; task < end_of_tasks(job); task++) {
        /* A Chroma job may go back to an earlier field, but a campaign does not. */
        if (!job->is_chroma && begins_field(task))
            break;
        if (!task->is_skipped)
            check_origins(job, task);
    }
}
