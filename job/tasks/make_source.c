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

static bool has_one_parity(const struct task *task)
{
    return source_spec_of(task)->source.noise.sites != BOTH_PARITIES;
}

static bool has_wave(const struct task *task)
{
    return is_moving(source_spec_of(task)->source.wave);
}

static bool has_chromas_noise(const struct task *task)
{
    const enum profile profile = source_spec_of(task)->source.profile;
    return profile == Z2_WALL || profile == ZN_NOISE;
}

static bool has_other_quarks(const struct task *task)
{
    return task->file.quarks != OF_SPINORS;
}

static double kind_of_quarks(const struct task *task)
{
    return task->file.quarks;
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
    BOOST_AND_DISPLACEMENT_PARAMETERS,
    {MEMBER(struct source_spec, source.noise.sites), .use = IN_DIGEST, .applies = has_one_parity},
    {MEMBER(struct source_spec, source.wave), .use = IN_DIGEST, .applies = has_wave},
    {MEMBER(struct source_spec, source.chroma.seed), .use = IN_DIGEST, .applies = has_chromas_noise},
    {MEMBER(struct source_spec, source.chroma.roots), .use = IN_DIGEST, .applies = has_chromas_noise},
    {MEMBER(struct source_spec, source.chroma.spins), .use = IN_DIGEST, .applies = has_chromas_noise},
    {MEMBER(struct source_spec, source.chroma.colours), .use = IN_DIGEST, .applies = has_chromas_noise},
    {MEMBER(struct source_spec, source.chroma.period), .use = IN_DIGEST, .applies = has_chromas_noise},
    {MEMBER(struct source_spec, source.chroma.mask), .use = IN_DIGEST, .applies = has_chromas_noise},
    {.derived = kind_of_quarks, .use = IN_DIGEST, .applies = has_other_quarks},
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
    const xmlChar *key = BAD_CAST xml_string(&job->xml, "%" PRIu64 " %d %d %d %d %d %d", noise->seed,
                                             noise->roots, noise->by_spin, noise->by_colour,
                                             noise->first_slice, noise->last_slice, (int)noise->sites);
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

static void add_noise(xmlNode *group, const struct source *source, enum quark_kind quarks)
{
    const struct noise_source *noise = &source->noise;
    xml_add_text(group, "roots", "%d", noise->roots);
    xml_add_text(group, "seed", "%llu", (unsigned long long)noise->seed);
    xml_add_text(group, "slices", "%d %d", noise->first_slice, noise->last_slice);
    xml_add_text(group, "columns", "%d", source_columns(source, quarks));
    if (noise->sites != BOTH_PARITIES)
        xml_add_text(group, "sites", noise->sites == EVEN_PARITY ? "even" : "odd");
}

/* As four digits of 12 bits, the lowest first. */
static void add_chromas_seed(xmlNode *list, uint64_t seed)
{
    for (int shift = 0; shift < 48; shift += 12)
        xml_add_text(list, "elem", "%d", (int)(seed >> shift & 4095));
}

static void add_set_bits(xmlNode *group, const char *name, int bits)
{
    double places[4];
    int count = 0;
    for (int place = 0; place < 4; place++)
        if (bits >> place & 1)
            places[count++] = place;
    xml_add_reals(group, name, places, count);
}

static void add_within_slice(xmlNode *group, const char *name, const int x[4], int direction)
{
    xml_add_text(group, name, "%d %d %d", x[direction > 0 ? 0 : 1], x[direction > 1 ? 1 : 2],
                 x[direction > 2 ? 2 : 3]);
}

static void add_masks(xmlNode *group, const struct source *source)
{
    const struct chroma_noise *noise = &source->chroma;
    xml_add_text(group, "N", "%d", noise->roots);
    add_within_slice(group, "spatial_mask_size", noise->period, source->direction);
    xmlNode *list = xml_add(group, "spatial_mask");
    for (int site = 0; site < box_volume(noise->period); site++) {
        int x[4];
        box_coordinates(noise->period, site, x);
        if (mask_keeps(noise, site))
            add_within_slice(list, "elem", x, source->direction);
    }
    add_set_bits(group, "color_mask", noise->colours);
    add_set_bits(group, "spin_mask", noise->spins);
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
    if (is_local(source->profile) || source->profile == VOLUME)
        xml_add_text(tags, "t_srce", "%d %d %d %d", XYZT(source->at));
    else
        xml_add_text(tags, "t_source", "%d", slice);
    if (source->profile == NOISE)
        add_noise(tags, source, job->quarks);
    if (source->profile == VOLUME)
        xml_add_text(tags, "av_mom", "false");
    if (source->profile == VOLUME || has_wave(task))
        xml_add_reals(tags, "mom", source->wave, 4);
    if (has_chromas_noise(task))
        add_chromas_seed(xml_add(xml_add(tags, "ran_seed"), "Seed"), source->chroma.seed);
    if (source->profile == ZN_NOISE)
        add_masks(tags, source);
    set_record_on_links(job, task, root);
}

static void fill_source(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct source *source = &source_spec_of(task)->source;
    timers_switch(w->timers, SOURCES);
    struct loan links = borrow_links_of(w, task, is_covariant(source));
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
