#include "job/dialects/three_point/short_three_point.h"

#include "job/dialects/new_task.h"
#include "job/dialects/short_groups.h"
#include "job/dialects/short_momenta.h"
#include "job/tasks/solve/solve.h"
#include "job/tasks/spectrum.h"
#include "job/tasks/three_point/insert.h"
#include "job/tasks/three_point/make_sequential.h"
#include "lib/base/text.h"

#include <string.h>

#define SOURCE_OBJECT "sequential source"
#define PROPAGATOR_OBJECT "sequential propagator"

/* By enum quark_line and enum polarisation. */
#define QUARK_NAMES "u", "d"
#define SPIN_NAMES "unpolarised", "x", "y", "z"

enum named_hadron { NAMED_NUCLEON, NAMED_PION, NAMED_MESON };
#define HADRON_NAMES "nucleon", "pion", "meson"

enum { NON_RELATIVISTIC_NUCLEON = 11, MAX_SEPARATIONS = 64 };

struct three_point_element {
    const xmlNode *node;
    struct hadron hadron; /* but for a nucleon's line and spin */
    int quarks, spins;    /* a bit for each; a meson has one of either */
    int separation_count, separations[MAX_SEPARATIONS];
    int sink_momentum[3];
    struct momentum_set momenta;
    bool has_one_link;
    double mass; /* of the sequential solves */
};

static enum named_hadron hadron_of(const struct xml_input *in, const xmlNode *element)
{
    return xml_choice(in, xml_required_attribute(in, element, "hadron"), NAMES(HADRON_NAMES), NAMED_NUCLEON);
}

const char *hadron_name(const struct xml_input *in, const xmlNode *element)
{
    return NAMES(HADRON_NAMES)[hadron_of(in, element)];
}

bool is_meson_element(const struct xml_input *in, const xmlNode *element)
{
    return hadron_of(in, element) != NAMED_NUCLEON;
}

/* Takes the next of the words that blanks or commas part. */
static const char *take_word(const struct xml_input *in, const char **text)
{
    static const char between[] = " \t\r\n,";
    const int length = (int)strcspn(*text, between);
    const char *word = xml_string(in, "%.*s", length, *text);
    *text += length + strspn(*text + length, between);
    return word;
}

/* A bit for each name that the attribute lists. */
static int read_names(const struct xml_input *in, const xmlNode *attribute, const char *const *names,
                      int otherwise)
{
    int bits = 0;
    for (const char *text = xml_text(in, attribute); *text && !in->status->code;)
        bits |= 1 << xml_choice_of(in, attribute, take_word(in, &text), names, 0);
    return attribute ? bits : otherwise;
}

static void read_separations(const struct xml_input *in, struct three_point_element *e)
{
    const xmlNode *list = xml_required_attribute(in, e->node, "separations");
    for (const char *text = xml_text(in, list); *text && !in->status->code;) {
        const char *word = take_word(in, &text);
        int separation = 0;
        if (!parse_ints(word, &separation, 1) || separation < 0 || separation > MAX_EXTENT)
            xml_fail(in, list, "separations has \"%s\", which is no number of time slices", word);
        for (int n = 0; n < e->separation_count; n++)
            if (e->separations[n] == separation)
                xml_fail(in, list, "separations has %d twice", separation);
        if (e->separation_count == MAX_SEPARATIONS)
            xml_fail(in, list, "separations is over the limit of %d", MAX_SEPARATIONS);
        else
            e->separations[e->separation_count++] = separation;
    }
}

static void read_hadron(const struct xml_input *in, struct three_point_element *e)
{
    const enum named_hadron named = hadron_of(in, e->node);
    e->hadron = (struct hadron){.kind = MESON_HADRON, .gamma = GAMMA_5};
    e->quarks = e->spins = 1;
    if (named == NAMED_MESON)
        xml_ints(in, xml_required_attribute(in, e->node, "gamma"), &e->hadron.gamma, 1, 0, GAMMAS - 1);
    else
        forbid(in, e->node, NAMES("gamma"), "hadron=\"meson\"");
    if (named != NAMED_NUCLEON) {
        forbid(in, e->node, NAMES("quarks", "spins", "non-relativistic"), "hadron=\"nucleon\"");
        return;
    }
    bool is_projected = false;
    xml_flag(in, xml_attribute(e->node, "non-relativistic"), &is_projected);
    e->hadron = (struct hadron){
        .kind = NUCLEON_HADRON, .gamma = C_GAMMA5, .diquark_parity = is_projected ? 1 : 0, .parity = 1};
    e->quarks =
        read_names(in, xml_attribute(e->node, "quarks"), NAMES(QUARK_NAMES), 1 << U_LINE | 1 << D_LINE);
    e->spins = read_names(in, xml_attribute(e->node, "spins"), NAMES(SPIN_NAMES), 1 << NO_POLARISATION);
}

static struct three_point_element read_element(const struct three_point_setting *s, const xmlNode *node)
{
    const struct xml_input *in = &s->job->xml;
    const xmlNode *mass = xml_attribute(node, "mass"), *kappa = xml_attribute(node, "kappa");
    struct three_point_element e = {.node = node, .mass = s->solve.action.mass};
    allow_only(in, node,
               NAMES("hadron", "gamma", "separations", "file", "name", "sink-momentum", MOMENTA_NAMES,
                     "one-link", "quarks", "spins", "non-relativistic", "mass", "kappa"),
               NO_NAMES);
    read_hadron(in, &e);
    read_separations(in, &e);
    xml_ints(in, xml_attribute(node, "sink-momentum"), e.sink_momentum, 3, -MAX_EXTENT, MAX_EXTENT);
    e.momenta = read_momenta(in, node);
    xml_flag(in, xml_attribute(node, "one-link"), &e.has_one_link);
    if (kappa && s->solve.kind == MOBIUS_ACTION)
        xml_fail(in, node, "domain-wall quarks have no kappa; give mass");
    if (mass || kappa)
        xml_mass(in, node, mass, kappa, &e.mass);
    return e;
}

static void check_ends(const struct three_point_setting *s, const struct three_point_element *e)
{
    const struct xml_input *in = &s->job->xml;
    if (e->hadron.kind != MESON_HADRON && (s->source->displacement.length || s->sink->displacement.length))
        xml_fail(in, e->node, "a displaced quark gives only mesons, and no nucleon");
    if (s->source->profile == NOISE || s->source->profile == VOLUME)
        xml_fail(in, e->node, "<three-point> needs a point, shell or wall source");
    const int last = s->job->lattice[3] - 1;
    for (int n = 0; n < e->separation_count && s->solve.action.open_time; n++)
        if (s->source->at[3] + e->separations[n] == last)
            xml_fail(in, e->node, "quarks vanish on the slice %d, which is an open boundary", last);
}

/* ---- Tasks ---- */

/* `part` tells the sequential solves of one sink apart in the report; it may be NULL. */
static void add_task(const struct three_point_setting *s, struct task *task, const void *parameters,
                     const char *part)
{
    memcpy(task->label, s->label, sizeof task->label);
    if (part)
        task->label[SINK_LABEL] = xml_string(&s->job->xml, "%s/%s/%s", s->label[SINK_LABEL], s->name, part);
    job_add(s->job, task, parameters);
}

static struct task task_with_group(const struct three_point_setting *s, const struct task_type *type,
                                   const xmlNode *element, const char *group)
{
    const char *const *label = s->label;
    struct task task = task_of(type, element);
    task.operand_name[LINKS] = s->links;
    task.shares_file = true;
    task.file.path = s->path;
    task.file.format = HDF5_FORMAT;
    task.file.dataset = xml_string(&s->job->xml, "/three-point/%s/%s/%s/%s/%s/%s", label[CFG_LABEL],
                                   label[SOURCE_LABEL], label[MASS_LABEL], label[SINK_LABEL], s->name, group);
    return task;
}

static int two_point_channel(const struct hadron *hadron)
{
    if (hadron->kind == MESON_HADRON)
        return hadron->gamma;
    return hadron->diquark_parity ? NON_RELATIVISTIC_NUCLEON : NUCLEON;
}

/* The sink's momentum, and its sum with each of the current's. */
static struct momentum_set two_point_momenta(const struct xml_input *in, const struct three_point_element *e)
{
    struct momentum_set set = e->momenta;
    bool has_zero = set.count == 0;
    for (int n = 0; n < set.count; n++)
        has_zero |= !memcmp(&set.listed[3 * n], (const int[3]){0}, sizeof(int[3]));
    if (!has_zero && set.count == MAX_LISTED_MOMENTA)
        xml_fail(in, e->node, "with 0 0 0, momenta is over the limit of %d", MAX_LISTED_MOMENTA);
    else if (!has_zero)
        set.count++; /* the rest of the list is zero */
    memcpy(set.centre, e->sink_momentum, sizeof set.centre);
    return set;
}

static void add_two_point(const struct three_point_setting *s, const struct three_point_element *e)
{
    const bool is_meson = e->hadron.kind == MESON_HADRON;
    const struct spectrum_plan plan = {.mesons = is_meson,
                                       .baryons = is_meson ? 0 : 1 << two_point_channel(&e->hadron),
                                       .has_own_antiquark = is_meson && strcmp(s->antiquark, s->smeared) != 0,
                                       .momenta = two_point_momenta(&s->job->xml, e)};
    struct task task = task_with_group(s, &spectrum_type, e->node, "two-point");
    task.entry_name = "two_point";
    task.omits_correlators = true;
    task.operand_name[FIRST] = s->smeared;
    task.operand_name[SECOND] = is_meson ? s->antiquark : s->smeared;
    add_task(s, &task, &plan, "two-point");
}

/* One sequential solve. */
struct channel {
    struct hadron hadron;
    int separation;
    const char *quark, *spin; /* NULL for a meson */
    const char *name;
};

static void add_sequential_source(const struct three_point_setting *s, const struct three_point_element *e,
                                  const struct channel *channel)
{
    const bool is_meson = e->hadron.kind == MESON_HADRON;
    if (s->sink->profile == WALL && (e->sink_momentum[0] || e->sink_momentum[1] || e->sink_momentum[2]))
        xml_fail(&s->job->xml, e->node, "a wall sink is at rest, so it takes no sink-momentum");
    struct sequential_spec spec = {
        .sink = {.hadron = channel->hadron, .frame = {.direction = 3}},
        .separation = channel->separation,
        .smearing = *s->sink,
        .end = SOURCE_END,
        .type = is_meson ? xml_string(&s->job->xml, "QUIVER_MESON_%d", e->hadron.gamma)
                         : xml_string(&s->job->xml, "QUIVER_BARYON_%d_%s_%s", two_point_channel(&e->hadron),
                                      channel->quark, channel->spin)};
    memcpy(spec.sink.momentum, e->sink_momentum, sizeof spec.sink.momentum);
    struct task task = task_of(&make_sequential_type, e->node);
    task.object = SOURCE_OBJECT;
    task.link_smearing = s->sink_task->link_smearing;
    task.operand_name[LINKS] = s->sink_task->operand_name[LINKS];
    task.operand_name[FIRST] = is_meson ? s->antiquark : s->smeared;
    add_task(s, &task, &spec, channel->name);
}

/* The solution is used as its adjoint, which has the opposite twisted mass. A non-relativistic nucleon's
 * source has only six independent columns. */
static void add_sequential_solve(const struct three_point_setting *s, const struct three_point_element *e,
                                 const struct channel *channel)
{
    struct solve_spec spec = s->solve;
    spec.action.mass = e->mass;
    spec.action.twisted_mass = -spec.action.twisted_mass;
    spec.spins = e->hadron.diquark_parity ? UPPER_SPINS : ALL_SPINS;
    struct task task = task_of(&solve_type, s->solve_node);
    task.entry_name = "sequential_propagator";
    task.object = PROPAGATOR_OBJECT;
    task.operand_name[LINKS] = s->links;
    task.operand_name[FIRST] = SOURCE_OBJECT;
    add_task(s, &task, &spec, channel->name);
}

static void take_links_of_action(struct insertion_spec *spec, const qv_action *action)
{
    for (int mu = 0; mu < 4; mu++) {
        const bool is_rescaled = action->time_direction >= 0 && mu != action->time_direction;
        spec->layout.hopping[mu] = is_rescaled ? action->nu / action->xi0 : 1;
        spec->plan.boundary[mu] = mu == 3 && action->open_time ? 0 : action->boundary[mu];
        spec->plan.phases[mu] = action->phases[mu];
    }
}

static void add_insertions(const struct three_point_setting *s, const struct three_point_element *e,
                           const struct channel *channel)
{
    const bool is_meson = e->hadron.kind == MESON_HADRON;
    struct insertion_spec spec = {.plan = {.momenta = e->momenta,
                                           .source_gamma = is_meson ? e->hadron.gamma : UNIT_GAMMA,
                                           .gammas = {[NO_LINK] = ALL_GAMMAS}},
                                  .layout = {.has_one_link = e->has_one_link,
                                             .has_conserved_current = s->solve.kind == WILSON_ACTION,
                                             .hadron = is_meson ? "meson" : "nucleon",
                                             .quark = channel->quark,
                                             .spin = channel->spin,
                                             .separation = channel->separation,
                                             .two_point_channel = two_point_channel(&e->hadron)}};
    memcpy(spec.layout.sink_momentum, e->sink_momentum, sizeof spec.layout.sink_momentum);
    take_links_of_action(&spec, &s->solve.action);
    for (int mu = 0; mu < 4 && spec.layout.has_conserved_current; mu++)
        plan_point_split_current(&spec.plan, mu, 1 << mu);
    for (int path = 0; path < NO_LINK && e->has_one_link; path++)
        spec.plan.gammas[path] = ALL_GAMMAS;
    struct task task = task_with_group(s, &insert_type, e->node, channel->name);
    task.operand_name[FIRST] = s->forward;
    task.operand_name[SECOND] = PROPAGATOR_OBJECT;
    add_task(s, &task, &spec, channel->name);
}

static void add_channel(const struct three_point_setting *s, const struct three_point_element *e,
                        int separation, enum quark_line line, enum polarisation spin)
{
    const struct xml_input *in = &s->job->xml;
    struct channel channel = {
        .hadron = e->hadron, .separation = separation, .name = xml_string(in, "%d", separation)};
    if (e->hadron.kind != MESON_HADRON) {
        channel.hadron.line = line;
        channel.hadron.polarisation = spin;
        channel.hadron.has_unpolarised_part = spin == NO_POLARISATION;
        channel.quark = NAMES(QUARK_NAMES)[line];
        channel.spin = NAMES(SPIN_NAMES)[spin];
        channel.name = xml_string(in, "%d-%s-%s", separation, channel.quark, channel.spin);
    }
    add_sequential_source(s, e, &channel);
    add_sequential_solve(s, e, &channel);
    add_insertions(s, e, &channel);
}

void add_three_point(const struct three_point_setting *setting, const xmlNode *element)
{
    const struct three_point_element e = read_element(setting, element);
    check_ends(setting, &e);
    add_two_point(setting, &e);
    for (int n = 0; n < e.separation_count; n++)
        for (enum quark_line line = U_LINE; line <= D_LINE; line++)
            for (enum polarisation spin = NO_POLARISATION; spin <= ALONG_Z; spin++)
                if (e.quarks >> line & 1 && e.spins >> spin & 1)
                    add_channel(setting, &e, e.separations[n], line, spin);
}
