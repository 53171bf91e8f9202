#include "job/dialects/campaign/sources.h"

#include "job/dialects/campaign/sinks.h"
#include "job/dialects/noise/short_noise.h"
#include "job/dialects/short_ends.h"
#include "job/dialects/short_quarks.h"
#include "job/tasks/make_source.h"
#include "job/tasks/read.h"
#include "job/tasks/solve/solve.h"

#include <string.h>
#include <zlib.h>

#define SOURCE_OBJECT "source"

/* For the source that was added last. Returns the name of the propagator. */
static const char *add_solve(struct campaign *c, const char *kind, int mass)
{
    struct task task = task_of(&solve_type, c->solve_node);
    task.object = object_of_mass(c, kind, mass);
    task.operand_name[LINKS] = c->links;
    task.operand_name[FIRST] = SOURCE_OBJECT;
    c->label[MASS_LABEL] = c->masses.name[mass];
    c->solve.action.mass = c->masses.value[mass];
    c->solve.epsilon = c->masses.epsilon[mass];
    campaign_add(c, &task, &c->solve);
    return task.object;
}

/* `task` is that of the quark's source. */
static void add_antiquark_solves(struct campaign *c, struct task task, int first, int end)
{
    const struct xml_input *in = &c->job->xml;
    struct source_spec spec = {0};
    c->has_antiquark_source = has_mesons(c) && read_antiquark(in, task.node, &c->quark_source, &spec.source);
    if (!has_mesons(c))
        forbid(in, task.node, NAMES("antiquark-boost", "antiquark-momentum"), "<spectrum>");
    if (!c->has_antiquark_source)
        return;
    if (!is_covariant(&spec.source))
        task.link_smearing = NO_LINK_SMEARING;
    const char *name = c->label[SOURCE_LABEL];
    c->label[SOURCE_LABEL] = xml_string(in, "%s-antiquark", name);
    c->label[MASS_LABEL] = NULL;
    campaign_add(c, &task, &spec);
    for (int n = first; n < end; n++)
        add_solve(c, "antiquark", n);
    c->label[SOURCE_LABEL] = name;
}

/* A source is made again for each group of masses, which costs far less than making the operator again. */
static void add_solves(struct campaign *c, struct task *source, const void *source_parameters, int first,
                       int end)
{
    campaign_add(c, source, source_parameters);
    if (first == 0)
        campaign_add_outputs(c, SOURCE_OUTPUT, source->object);
    for (int n = first; n < end; n++)
        campaign_add_outputs(c, PROPAGATOR_OUTPUT, add_solve(c, "propagator", n));
    add_antiquark_solves(c, *source, first, end);
    add_sinks(c, first, end);
}

/* Noise that is diluted in parity makes a source of each. */
static void add_parities(struct campaign *c, struct task *source, struct source_spec spec, bool is_diluted,
                         int first, int end)
{
    if (!is_diluted) {
        add_solves(c, source, &spec, first, end);
        return;
    }
    const char *name = c->label[SOURCE_LABEL];
    for (int parity = EVEN; parity <= ODD; parity++) {
        spec.source.noise.sites = parity == EVEN ? EVEN_PARITY : ODD_PARITY;
        c->label[SOURCE_LABEL] = xml_string(&c->job->xml, "%s-%s", name, parity == EVEN ? "even" : "odd");
        add_solves(c, source, &spec, first, end);
    }
}

/* Each name of a gauge field gets noise of its own; binding adds the field's contents. */
static uint64_t seed_of_field(const struct campaign *c)
{
    return (uint64_t)crc32(0, BAD_CAST c->label[CFG_LABEL], strlen(c->label[CFG_LABEL])) << 31;
}

static void add_made_source(struct campaign *c, const xmlNode *element, const struct source_element *given,
                            int first, int end)
{
    const struct xml_input *in = &c->job->xml;
    struct task task = task_of(&make_source_type, element);
    task.object = SOURCE_OBJECT;
    task.operand_name[LINKS] = GAUGE_OBJECT;
    task.link_smearing = given->links;

    /* Quarks live on these slices, which are all but those of open boundaries. */
    const bool is_open = c->solve.action.open_time;
    const int first_slice = is_open ? 1 : 0, last_slice = c->job->lattice[3] - (is_open ? 2 : 1);
    struct source_spec spec = {.source = given->source};
    struct noise_source *noise = &spec.source.noise;
    const int slice = spec.source.at[3];
    if (spec.source.profile == NOISE && noise->last_slice < 0) {
        noise->first_slice = first_slice;
        noise->last_slice = last_slice;
    } else if (spec.source.profile == VOLUME) {
        /* Only a wave that changes sign with the quarks is an eigenvector of their translations. */
        for (int mu = 0; mu < 4; mu++)
            spec.source.wave[mu] += c->solve.action.boundary[mu] < 0 ? 0.5 : 0;
    } else if (is_open && (slice == first_slice - 1 || slice == last_slice + 1)) {
        xml_fail(in, element, "quarks vanish on the slice %d, which is an open boundary", slice);
    }
    noise->seed ^= seed_of_field(c);

    if (!given->is_diluted_in_time) {
        add_parities(c, &task, spec, given->is_diluted_in_parity, first, end);
        return;
    }
    const char *name = c->label[SOURCE_LABEL];
    for (int t = first_slice; t <= last_slice && !in->status->code; t++) {
        noise->first_slice = noise->last_slice = t;
        c->label[SOURCE_LABEL] = xml_string(in, "%s-t%d", name, t);
        add_parities(c, &task, spec, given->is_diluted_in_parity, first, end);
    }
}

void add_source(struct campaign *c, const xmlNode *element, int number, int first, int end)
{
    const struct xml_input *in = &c->job->xml;
    if (in->status->code)
        return;
    const struct source_element given = read_source(in, element);
    c->label[SOURCE_LABEL] = campaign_name(c, SOURCE_LABEL, element, xml_string(in, "%d", number));
    c->quark_source = given.source;
    if (given.source.profile == CORNER_WALL && c->job->quarks == OF_SPINORS)
        xml_fail(in, element, "a corner wall is for staggered quarks; choose wall");
    if (given.is_file) {
        struct task task = reading_task(c, element, SOURCE_OBJECT);
        add_solves(c, &task, &(struct read_spec){0}, first, end);
    } else {
        add_made_source(c, element, &given, first, end);
    }
}

/* For a <loops> or a <one-end>. All masses have the same noise. */
static void add_hits(struct campaign *c, const xmlNode *element, int mass)
{
    const struct xml_input *in = &c->job->xml;
    const char **label = c->label;
    struct estimate_plan all = read_estimate(in, element, &c->solve, c->job->lattice);
    all.seed ^= seed_of_field(c);
    label[SOURCE_LABEL] = campaign_name(c, SOURCE_LABEL, element, (const char *)element->name);
    label[MASS_LABEL] = c->masses.name[mass];
    c->solve.action.mass = c->masses.value[mass];

    struct task task = task_of(&hits_type, element);
    task.operand_name[LINKS] = c->links;
    task.shares_file = true;
    task.file.path = campaign_file(c, xml_required_attribute(in, element, "file"));
    task.file.format = HDF5_FORMAT;
    for (int hit = 0; hit < all.hits && !in->status->code;) {
        const struct hits_spec spec = hits_from(hit, &all, &c->solve);
        task.file.dataset =
            xml_string(in, "/%s/%s/%s/%05d", label[CFG_LABEL], label[SOURCE_LABEL], label[MASS_LABEL], hit);
        campaign_add(c, &task, &spec);
        hit += spec.plan.hits;
    }
    label[MASS_LABEL] = NULL;
}

void add_estimates(struct campaign *c, int first, int end)
{
    for (int n = first; n < end; n++)
        for (const char *const *name = NAMES(ESTIMATE_NAMES); *name; name++)
            FOR_EACH(element, c->root, *name)
                add_hits(c, element, n);
}
