#include "job/tasks/make_source.h"

#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/tasks/make_gauge.h"
#include "job/workshop/workshop.h"

#include <inttypes.h>

bool makes_noise(const struct task *task)
{
    return task->type == &make_source_type && source_spec_of(task)->source.profile == NOISE;
}

static const struct parameter parameters[] = {
    {MEMBER(struct source_spec, source.noise.seed), .use = IN_DIGEST, .applies = makes_noise},
    {MEMBER(struct source_spec, source.noise.roots), .use = IN_DIGEST, .applies = makes_noise},
    {MEMBER(struct source_spec, source.noise.by_spin), .use = IN_DIGEST, .applies = makes_noise},
    {MEMBER(struct source_spec, source.noise.by_colour), .use = IN_DIGEST, .applies = makes_noise},
    {MEMBER(struct source_spec, source.noise.first_slice), .use = IN_DIGEST, .applies = makes_noise},
    {MEMBER(struct source_spec, source.noise.last_slice), .use = IN_DIGEST, .applies = makes_noise},
    {MEMBER(struct source_spec, source.profile), .use = IN_DIGEST},
    {MEMBER(struct source_spec, source.at), .use = IN_DIGEST},
    {MEMBER(struct source_spec, source.direction), .use = IN_DIGEST},
    {MEMBER(struct source_spec, source.smearing.width), .use = IN_DIGEST},
    {MEMBER(struct source_spec, source.smearing.steps), .use = IN_DIGEST},
    {MEMBER(struct source_spec, source.smearing.left_out), .use = IN_DIGEST},
    {0},
};

/* Fields of one name in different jobs get different noise. There is only one field of unit links. */
static void seed_by_field(struct task *task)
{
    struct source_spec *spec = source_spec_of(task);
    const struct task *links = named_links(task);
    spec->other_seed = spec->source.noise.seed;
    if (gauge_spec_of(links->origin)->origin != GAUGE_UNIT)
        spec->source.noise.seed ^= links->digest >> 1;
}

/* An element makes its source anew for each mass. Two that make the same one add nothing to an average, and
 * would make its error seem smaller. */
static void require_own_noise(const struct job *job, xmlHashTable *makers, struct task *task)
{
    const struct noise_source *noise = &source_spec_of(task)->source.noise;
    const xmlChar *key =
        BAD_CAST xml_string(&job->xml, "%" PRIu64 " %d %d %d %d %d", noise->seed, noise->roots,
                            noise->by_spin, noise->by_colour, noise->first_slice, noise->last_slice);
    const xmlChar *field = BAD_CAST task->label[CFG_LABEL];
    const struct task *earlier = xmlHashLookup2(makers, key, field);
    if (earlier && earlier->node != task->node)
        xml_fail(&job->xml, task->node,
                 "the sources \"%s\" and \"%s\" are the same noise; give each its own seed",
                 earlier->label[SOURCE_LABEL], task->label[SOURCE_LABEL]);
    else if (!earlier && xmlHashAddEntry2(makers, key, field, task))
        status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for the job's names");
}

static void check_place(const struct job *job, const struct task *task)
{
    const int *at = source_spec_of(task)->source.at;
    for (int mu = 0; mu < 4; mu++)
        if (at[mu] < 0 || at[mu] >= job->lattice[mu])
            xml_fail(&job->xml, task->node,
                     "the source at %d %d %d %d is off the lattice %d %d %d %d, whose coordinates start at 0",
                     XYZT(at), XYZT(job->lattice));
}

static void bind_source(const struct binding *binding, struct task *task)
{
    if (makes_noise(task)) {
        seed_by_field(task);
        require_own_noise(binding->job, binding->makers, task);
    }
    check_place(binding->job, task);
}

static void add_noise(xmlNode *group, const struct source *source)
{
    const struct noise_source *noise = &source->noise;
    xml_add_text(group, "roots", "%d", noise->roots);
    xml_add_text(group, "seed", "%llu", (unsigned long long)noise->seed);
    xml_add_text(group, "slices", "%d %d", noise->first_slice, noise->last_slice);
    xml_add_text(group, "columns", "%d", source_columns(source));
}

/* Returns <Source>, to which more may be added. */
static xmlNode *add_source(xmlNode *group, const char *type, const struct source *source, int slice,
                           const struct task *task)
{
    xml_add_text(group, "version", "6");
    xmlNode *tags = xml_add(group, "Source");
    add_profile(tags, "SourceType", type, source, task);
    xml_add_text(group, "j_decay", "%d", source->direction);
    xml_add_text(group, "t_source", "%d", slice);
    return tags;
}

void add_file_source(xmlNode *group, const struct task *read)
{
    xmlNode *tags = add_source(group, "QUIVER_FILE_SOURCE", &DEFAULT_PROFILE, 0, read);
    xml_add_text(tags, "t_source", "0");
    xml_add_text(tags, "file_name", "%s", read->file.path ? read->file.path : "");
}

static void record_source(const struct job *job, struct task *task)
{
    const struct source *source = &source_spec_of(task)->source;
    const int slice = source->profile == NOISE ? source->noise.first_slice : source->at[source->direction];
    xmlNode *root = new_record("MakeSource");
    xmlNode *tags =
        add_source(xml_add(root, "PropSource"), NAMES(SOURCE_TYPES)[source->profile], source, slice, task);
    if (is_local(source->profile))
        xml_add_text(tags, "t_srce", "%d %d %d %d", XYZT(source->at));
    else
        xml_add_text(tags, "t_source", "%d", slice);
    if (source->profile == NOISE)
        add_noise(tags, source);
    set_record_on_links(job, task, root);
}

static void fill_source(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct source *source = &source_spec_of(task)->source;
    timers_switch(w->timers, SOURCES);
    struct loan links = borrow_links_of(w, task, source->profile == SHELL);
    struct loan out = borrow_quarks(new_quarks(w, task), ALL_COLUMNS);
    make_source(&out.quarks, source, &links.links, &w->context->domain);
    end_loan_with_changes(&out);
    end_loan(&links);
    measure_norms(w, task, entry,
                  (struct norm_tags){.group = "Source_correlator", .name = "source_corr", .direction = 3});
}

const struct task_type make_source_type = {
    .name = "make_source",
    .digest_number = MAKE_SOURCE_TASK,
    .result = QUARK_OBJECT,
    .operands = {[LINKS] = LINKS_OBJECT},
    .parameter_bytes = sizeof(struct source_spec),
    .parameters = parameters,
    .echoes_input = true,
    .may_stop_before = true,
    .bind = bind_source,
    .record = record_source,
    .run = fill_source,
};
