#include "job/dialects/campaign.h"

#include "io/field_inspection.h"
#include "job/dialects/noise/short_noise.h"
#include "job/dialects/short_eigenspace.h"
#include "job/dialects/short_ends.h"
#include "job/dialects/short_gauge_tasks.h"
#include "job/dialects/short_staggered.h"
#include "job/dialects/three_point/short_three_point.h"
#include "job/tasks/make_source.h"
#include "job/tasks/read.h"
#include "job/tasks/smear_links.h"
#include "job/tasks/smear_sink.h"
#include "job/tasks/solve/solve.h"
#include "job/tasks/spectrum.h"
#include "job/tasks/write.h"

#include <string.h>
#include <zlib.h>

#define SOURCE_OBJECT "source"

const xmlNode *element_from(const xmlNode *node, const char *name)
{
    while (node && !(node->type == XML_ELEMENT_NODE && xml_is(node, name)))
        node = node->next;
    return node;
}

/* An element that stands for several gauge fields needs a name for each. */
static const char *unique_name(struct campaign *campaign, const char *what, const xmlNode *element,
                               const char *otherwise)
{
    const struct xml_input *in = &campaign->job->xml;
    const xmlNode *given = xml_attribute(element, "name");
    const char *name = given ? xml_text(in, given) : otherwise;
    const xmlChar *kind = BAD_CAST what;
    const xmlNode *owner = xmlHashLookup2(campaign->names, kind, BAD_CAST name);
    if (strchr(name, '/') || strspn(name, ".") == strlen(name))
        xml_fail(in, element, "the name \"%s\" cannot be part of a file's name", name);
    else if (owner && (owner != element || xml_is(element, "gauge")))
        xml_fail(in, element, "a second <%s> is called \"%s\"; give each its own name", element->name, name);
    else if (!owner && xmlHashAddEntry2(campaign->names, kind, BAD_CAST name, (void *)element))
        status_fail(in->status, MACHINE_FAILED, "out of host memory for the job's names");
    return name;
}

const char *campaign_name(struct campaign *campaign, enum label label, const xmlNode *element,
                          const char *otherwise)
{
    return unique_name(campaign, NAMES(LABEL_NAMES)[label], element, otherwise);
}

void campaign_set_quarks(struct campaign *campaign, enum quark_kind quarks)
{
    campaign->job->quarks = quarks;
    campaign->knows_quarks = true;
    if (quarks == OF_COLOUR_VECTORS)
        refuse_what_needs_spinors(&campaign->job->xml, campaign->root);
}

void campaign_add(const struct campaign *campaign, struct task *task, const void *parameters)
{
    memcpy(task->label, campaign->label, sizeof task->label);
    job_add(campaign->job, task, parameters);
}

/* An attribute's text, with the present labels in place of {cfg} and its like. */
static const char *file_name(const struct campaign *c, const xmlNode *attribute)
{
    const struct xml_input *in = &c->job->xml;
    const char *name = "", *rest = xml_text(in, attribute);
    for (const char *open = strchr(rest, '{'); open && strchr(open, '}'); open = strchr(rest, '{')) {
        const char *close = strchr(open, '}');
        const char *word = xml_string(in, "%.*s", (int)(close - open - 1), open + 1);
        const char *label = c->label[xml_choice_of(in, attribute, word, NAMES(LABEL_NAMES), CFG_LABEL)];
        if (!label)
            xml_fail(in, attribute, "{%s} has no value in %s", word, attribute->name);
        name = xml_string(in, "%s%.*s%s", name, (int)(open - rest), rest, label ? label : "");
        rest = close + 1;
    }
    return xml_string(in, "%s%s", name, rest);
}

static bool holds_links(enum output_kind kind)
{
    return kind == LINKS_OUTPUT || kind == FLOWED_OUTPUT;
}

static enum file_format format_of(const struct xml_input *in, const xmlNode *element, const char *path,
                                  enum output_kind kind)
{
    static const char *const names[] = {[LIME_FORMAT] = "lime",
                                        [HDF5_FORMAT] = "hdf5",
                                        [NERSC_FORMAT] = "nersc",
                                        [USQCD_FORMAT] = "usqcd",
                                        NULL};
    const int format = xml_choice(in, xml_attribute(element, "format"), names, format_by_suffix(path));
    if (format == UNKNOWN_FORMAT) {
        xml_fail(in, element, "\"%s\" ends in none of .lime, .h5 and .hdf5, so it needs a format", path);
        return LIME_FORMAT;
    }
    if (format == NERSC_FORMAT && !holds_links(kind))
        xml_fail(in, element, "the format nersc is for links only");
    if (format == USQCD_FORMAT && kind != PROPAGATOR_OUTPUT)
        xml_fail(in, element, "the format usqcd is for a propagator only");
    return format;
}

static void add_outputs(const struct campaign *c, enum output_kind kind, const char *object)
{
    const struct xml_input *in = &c->job->xml;
    FOR_EACH(element, c->root, "output") {
        const xmlNode *name = xml_attribute(element, NAMES(OUTPUT_NAMES)[kind]);
        if (!name)
            continue;
        struct task task = task_of(&write_type, element);
        task.file.path = file_name(c, name);
        task.file.is_propagator = !holds_links(kind);
        task.file.format = format_of(in, element, task.file.path, kind);
        task.file.precision =
            xml_choice(in, xml_attribute(element, "precision"), NAMES("double", "single"), DOUBLE);
        task.operand_name[stored_operand(&task)] = object;
        campaign_add(c, &task, NULL);
    }
}

/* The element names the file of a source or a propagator. */
static struct task reading_task(const struct campaign *c, const xmlNode *element, const char *object)
{
    const struct xml_input *in = &c->job->xml;
    const xmlNode *dataset = xml_attribute(element, "dataset");
    struct task task = task_of(&read_type, element);
    task.object = object;
    task.file.path = file_name(c, xml_required_attribute(in, element, "file"));
    task.file.is_propagator = true;
    task.file.dataset = dataset ? xml_text(in, dataset) : NULL;
    return task;
}

static const char *object_name(const struct campaign *c, const char *kind, int mass)
{
    return xml_string(&c->job->xml, "%s %s", kind, c->masses.name[mass]);
}

/* Those that the report lacks must go to a file. */
static bool reports_correlators(const struct xml_input *in, const xmlNode *spectrum)
{
    bool reports = true;
    xml_flag(in, xml_attribute(spectrum, "report"), &reports);
    if (!reports && !xml_attribute(spectrum, "file"))
        xml_fail(in, spectrum, "with report=\"false\" the spectrum would be lost; give <spectrum> a file");
    return reports;
}

/* Whether any of the job's correlators has an antiquark. */
static bool has_mesons(const struct campaign *c)
{
    bool has = c->spectrum;
    FOR_EACH(element, c->root, "three-point")
        has |= is_meson_element(&c->job->xml, element);
    return has;
}

static void add_spectrum(struct campaign *c, int first, int second, bool has_own_antiquark)
{
    const struct xml_input *in = &c->job->xml;
    const char **label = c->label;
    const xmlNode *file = xml_attribute(c->spectrum, "file");
    struct task task = task_of(&spectrum_type, c->spectrum);
    struct spectrum_plan plan = {0};
    read_spectrum(in, c->spectrum, c->job->quarks, &plan);
    plan.has_own_antiquark = has_own_antiquark;
    label[MASS_LABEL] = first == second
                            ? c->masses.name[first]
                            : xml_string(in, "%s,%s", c->masses.name[first], c->masses.name[second]);
    task.operand_name[LINKS] = c->links;
    task.operand_name[FIRST] = object_name(c, "smeared", first);
    task.operand_name[SECOND] = object_name(c, has_own_antiquark ? "smeared antiquark" : "smeared", second);
    task.shares_file = file;
    task.omits_correlators = !reports_correlators(in, c->spectrum);
    if (file) {
        task.file.path = file_name(c, file);
        task.file.format = HDF5_FORMAT;
        task.file.dataset = xml_string(in, "/%s/%s/%s/%s", label[CFG_LABEL], label[SOURCE_LABEL],
                                       label[MASS_LABEL], label[SINK_LABEL]);
    }
    campaign_add(c, &task, &plan);
}

/* Refuses the hadrons that the present source cannot give with this sink. */
static void check_hadrons(const struct campaign *c, const struct source *sink, bool has_own_antiquark)
{
    const struct xml_input *in = &c->job->xml;
    struct spectrum_plan plan = {0};
    read_spectrum(in, c->spectrum, c->job->quarks, &plan);
    if (plan.baryons && (sink->displacement.length || c->quark_source.displacement.length))
        xml_fail(in, c->spectrum, "a displaced quark gives only mesons; give <spectrum> baryons=\"none\"");
    if (plan.baryons && has_own_antiquark && c->mixed)
        xml_fail(in, c->spectrum, "with a boost or a wall's momentum, mixed=\"true\" needs baryons=\"none\"");
    if (sink->profile == WALL && c->quark_source.profile == WALL && c->has_antiquark_source)
        xml_fail(in, c->spectrum,
                 "a wall sink takes only quarks at rest, and a wall source with a momentum has none");
}

/* `task` is that of the quark's sink. Returns whether the mesons have an antiquark of their own. */
static bool add_antiquark_sinks(struct campaign *c, const xmlNode *element, struct task task,
                                const struct source *sink, int first, int end)
{
    const struct xml_input *in = &c->job->xml;
    struct source antiquark;
    const bool is_own = read_antiquark(in, element, sink, &antiquark) || c->has_antiquark_source;
    if (!has_mesons(c)) {
        forbid(in, element, NAMES("antiquark-boost"), "<spectrum>");
        return false;
    }
    if (c->spectrum)
        check_hadrons(c, sink, is_own);
    if (!is_covariant(&antiquark))
        task.link_smearing = NO_LINK_SMEARING;
    const char *name = c->label[SINK_LABEL];
    c->label[SINK_LABEL] = xml_string(in, "%s-antiquark", name);
    for (int n = first; n < end && is_own; n++) {
        c->label[MASS_LABEL] = c->masses.name[n];
        task.operand_name[FIRST] = object_name(c, c->has_antiquark_source ? "antiquark" : "propagator", n);
        task.object = object_name(c, "smeared antiquark", n);
        campaign_add(c, &task, &antiquark);
    }
    c->label[SINK_LABEL] = name;
    return is_own;
}

/* For one mass. The task is that of the quark's sink. */
static void add_three_points(struct campaign *c, const struct task *sink_task, const struct source *sink,
                             int mass, bool has_own_antiquark)
{
    const struct xml_input *in = &c->job->xml;
    struct three_point_setting setting = {
        .job = c->job,
        .label = c->label,
        .links = c->links,
        .solve = c->solve,
        .solve_node = c->solve_node,
        .source = &c->quark_source,
        .sink = sink,
        .sink_task = sink_task,
        .forward = object_name(c, "propagator", mass),
        .smeared = object_name(c, "smeared", mass),
        .antiquark = object_name(c, has_own_antiquark ? "smeared antiquark" : "smeared", mass)};
    setting.solve.action.mass = c->masses.value[mass];
    c->label[MASS_LABEL] = c->masses.name[mass];
    FOR_EACH(element, c->root, "three-point") {
        setting.path = file_name(c, xml_required_attribute(in, element, "file"));
        setting.name = unique_name(c, "three-point", element, hadron_name(in, element));
        add_three_point(&setting, element);
    }
}

/* For the masses from `first` to before `end`. Without an element the sink is a point. */
static void add_sink(struct campaign *c, const xmlNode *element, int first, int end)
{
    const struct xml_input *in = &c->job->xml;
    struct task task = task_of(&smear_sink_type, element ? element : c->root);
    struct source sink = DEFAULT_PROFILE;
    read_sink(in, element, &sink, &task.link_smearing);
    c->label[SINK_LABEL] =
        campaign_name(c, SINK_LABEL, task.node, xml_string(in, "%s", NAMES(SINK_NAMES)[sink.profile]));
    task.operand_name[LINKS] = GAUGE_OBJECT;
    for (int n = first; n < end; n++) {
        c->label[MASS_LABEL] = c->masses.name[n];
        task.operand_name[FIRST] = object_name(c, "propagator", n);
        task.object = object_name(c, "smeared", n);
        campaign_add(c, &task, &sink);
        add_outputs(c, SMEARED_OUTPUT, task.object);
    }
    const bool has_own_antiquark = add_antiquark_sinks(c, element, task, &sink, first, end);
    for (int n = first; n < end && c->spectrum; n++)
        for (int m = first; m < end; m++)
            if (c->mixed || m == n)
                add_spectrum(c, n, m, has_own_antiquark);
    for (int n = first; n < end; n++)
        add_three_points(c, &task, &sink, n, has_own_antiquark);
}

static void add_sinks(struct campaign *c, int first, int end)
{
    bool is_used = c->spectrum || element_from(c->root->children, "three-point");
    FOR_EACH(element, c->root, "output")
        is_used |= xml_attribute(element, "smeared") != NULL;
    const xmlNode *any = element_from(c->root->children, "sink");
    if (any && !is_used)
        xml_fail(&c->job->xml, any,
                 "<sink> has no effect without <spectrum>, <three-point> or <output smeared>");
    if (!any && is_used)
        add_sink(c, NULL, first, end);
    FOR_EACH(element, c->root, "sink")
        add_sink(c, element, first, end);
    c->label[MASS_LABEL] = c->label[SINK_LABEL] = NULL;
}

/* For the source that was added last. Returns the name of the propagator. */
static const char *add_solve(struct campaign *c, const char *kind, int mass)
{
    struct task task = task_of(&solve_type, c->solve_node);
    task.object = object_name(c, kind, mass);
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
        add_outputs(c, SOURCE_OUTPUT, source->object);
    for (int n = first; n < end; n++)
        add_outputs(c, PROPAGATOR_OUTPUT, add_solve(c, "propagator", n));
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

static void add_source(struct campaign *c, const xmlNode *element, int number, int first, int end)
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
    task.file.path = file_name(c, xml_required_attribute(in, element, "file"));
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

static void add_estimates(struct campaign *c, int first, int end)
{
    for (int n = first; n < end; n++)
        for (const char *const *name = NAMES(ESTIMATE_NAMES); *name; name++)
            FOR_EACH(element, c->root, *name)
                add_hits(c, element, n);
}

/* Collective. Without an action, the job's first file tells the kind of its quarks. */
static void look_for_quarks(struct campaign *c)
{
    const xmlNode *element = element_from(c->root->children, "propagator");
    c->label[SOURCE_LABEL] = "1";
    c->label[MASS_LABEL] = c->masses.name[0];
    const struct field_file file = reading_task(c, element, NULL).file;
    if (!comm_agree(c->comm))
        campaign_set_quarks(c, quarks_in_file(&file, c->job->lattice, c->comm));
    c->label[SOURCE_LABEL] = c->label[MASS_LABEL] = NULL;
}

static void add_stored_propagators(struct campaign *c, int first, int end)
{
    int n = 0;
    c->label[SOURCE_LABEL] = "1";
    FOR_EACH(element, c->root, "propagator") {
        if (n >= first && n < end) {
            c->label[MASS_LABEL] = c->masses.name[n];
            struct task task = reading_task(c, element, object_name(c, "propagator", n));
            campaign_add(c, &task, &(struct read_spec){0});
            add_outputs(c, PROPAGATOR_OUTPUT, task.object);
        }
        n++;
    }
    add_sinks(c, first, end);
}

/* The fixed copy takes the name of the original. */
static void add_gauge_fixing(const struct campaign *c, const xmlNode *element)
{
    const struct fixing_spec spec = read_gauge_fixing(&c->job->xml, element);
    struct task task = task_of(&fix_gauge_type, element);
    task.object = task.operand_name[LINKS] = GAUGE_OBJECT;
    campaign_add(c, &task, &spec);
}

static void add_flow(const struct campaign *c, const xmlNode *element)
{
    const struct flow_spec spec = read_flow(&c->job->xml, element);
    const xmlNode *file = xml_attribute(element, "file");
    struct task task = task_of(&gradient_flow_type, element);
    task.operand_name[LINKS] = GAUGE_OBJECT;
    task.object = "flowed";
    if (file)
        task.file =
            (struct field_file){.path = file_name(c, file), .format = HDF5_FORMAT, .dataset = "/flow"};
    campaign_add(c, &task, &spec);
    add_outputs(c, FLOWED_OUTPUT, task.object);
}

/* Sets the name of the action's links. */
static void add_links(struct campaign *c)
{
    struct link_smearing smearing = NO_LINK_SMEARING;
    read_links(&c->job->xml, c->action, &smearing);
    c->links = GAUGE_OBJECT;
    if (smearing.steps) {
        struct task task = task_of(&smear_links_type, c->action);
        task.operand_name[LINKS] = GAUGE_OBJECT;
        task.object = c->links = "links";
        campaign_add(c, &task, &smearing);
    }
    add_outputs(c, LINKS_OUTPUT, c->links);
}

static void add_eigenspace(const struct campaign *c, const xmlNode *element)
{
    const struct eigenspace_spec spec = read_eigenspace(&c->job->xml, element, &c->solve, &c->masses);
    const xmlNode *file = xml_attribute(element, "file");
    struct task task = task_of(&find_eigenspace_type, element);
    task.operand_name[LINKS] = c->links;
    if (file)
        task.file = (struct field_file){.path = file_name(c, file), .format = HDF5_FORMAT};
    campaign_add(c, &task, &spec);
}

void campaign_expand(struct campaign *c)
{
    const struct xml_input *in = &c->job->xml;
    if (c->masses.count && !c->knows_quarks)
        look_for_quarks(c);
    if (c->gauge_fixing)
        add_gauge_fixing(c, c->gauge_fixing);
    if (c->flow)
        add_flow(c, c->flow);
    add_links(c);
    if (c->eigenspace)
        add_eigenspace(c, c->eigenspace);
    for (int first = 0, group = 0; first < c->masses.count && !in->status->code; first += group) {
        group = c->mixed ? c->masses.count : masses_in_group(&c->masses, first, c->solve.multi_mass);
        int number = 0;
        if (!c->action)
            add_stored_propagators(c, first, first + group);
        FOR_EACH(element, c->root, "source")
            add_source(c, element, ++number, first, first + group);
        add_estimates(c, first, first + group);
    }
    c->label[SOURCE_LABEL] = NULL;
}
