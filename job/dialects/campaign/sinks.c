#include "job/dialects/campaign/sinks.h"

#include "job/dialects/short_ends.h"
#include "job/dialects/short_quarks.h"
#include "job/dialects/three_point/short_three_point.h"
#include "job/tasks/smear_sink.h"
#include "job/tasks/spectrum.h"

/* Those that the report lacks must go to a file. */
static bool reports_correlators(const struct xml_input *in, const xmlNode *spectrum)
{
    bool reports = true;
    xml_flag(in, xml_attribute(spectrum, "report"), &reports);
    if (!reports && !xml_attribute(spectrum, "file"))
        xml_fail(in, spectrum, "with report=\"false\" the spectrum would be lost; give <spectrum> a file");
    return reports;
}

bool has_mesons(const struct campaign *c)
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
    task.operand_name[FIRST] = object_of_mass(c, "smeared", first);
    task.operand_name[SECOND] =
        object_of_mass(c, has_own_antiquark ? "smeared antiquark" : "smeared", second);
    task.shares_file = file;
    task.omits_correlators = !reports_correlators(in, c->spectrum);
    if (file) {
        task.file.path = campaign_file(c, file);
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
    if (c->solve.spins != ALL_SPINS && c->label[CFG_LABEL] == c->job->tasks->label[CFG_LABEL])
        xml_log(
            in, c->spectrum, LOG_WARNING,
            "with half of the spins, the source is projected on one parity: only non-relativistic baryons "
            "are those of all spins, and the mesons are not");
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
        task.operand_name[FIRST] = object_of_mass(c, c->has_antiquark_source ? "antiquark" : "propagator", n);
        task.object = object_of_mass(c, "smeared antiquark", n);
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
        .forward = object_of_mass(c, "propagator", mass),
        .smeared = object_of_mass(c, "smeared", mass),
        .antiquark = object_of_mass(c, has_own_antiquark ? "smeared antiquark" : "smeared", mass)};
    setting.solve.action.mass = c->masses.value[mass];
    c->label[MASS_LABEL] = c->masses.name[mass];
    FOR_EACH(element, c->root, "three-point") {
        setting.path = campaign_file(c, xml_required_attribute(in, element, "file"));
        setting.name = campaign_unique_name(c, "three-point", element, hadron_name(in, element));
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
        task.operand_name[FIRST] = object_of_mass(c, "propagator", n);
        task.object = object_of_mass(c, "smeared", n);
        campaign_add(c, &task, &sink);
        campaign_add_outputs(c, SMEARED_OUTPUT, task.object);
    }
    const bool has_own_antiquark = add_antiquark_sinks(c, element, task, &sink, first, end);
    for (int n = first; n < end && c->spectrum; n++)
        for (int m = first; m < end; m++)
            if (c->mixed || m == n)
                add_spectrum(c, n, m, has_own_antiquark);
    for (int n = first; n < end; n++)
        add_three_points(c, &task, &sink, n, has_own_antiquark);
}

void add_sinks(struct campaign *c, int first, int end)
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
