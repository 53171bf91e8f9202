#include "job/dialects/short_groups.h"

#include "job/dialects/short_ends.h"
#include "job/dialects/short_momenta.h"
#include "job/tasks/gauge/gradient_flow.h"
#include "job/tasks/profile.h"
#include "job/tasks/solve/actions.h"
#include "lib/base/text.h"

#include <limits.h>
#include <string.h>

static bool is_among(const xmlNode *node, const char *const *names)
{
    while (*names && !xml_is(node, *names))
        names++;
    return *names != NULL;
}

void allow_only(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
                const char *const *children)
{
    if (!element)
        return;
    for (const xmlNode *attribute = (const xmlNode *)element->properties; attribute;
         attribute = attribute->next)
        if (!is_among(attribute, attributes))
            xml_fail_unknown(in, attribute, "attribute", (const char *)attribute->name, attributes);
    for (const xmlNode *child = element->children; child; child = child->next) {
        if (child->type == XML_ELEMENT_NODE && !is_among(child, children))
            xml_fail_unknown(in, child, "tag", (const char *)child->name, children);
        if ((child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE) && !xmlIsBlankNode(child))
            xml_fail(in, element, "<%s> holds the stray text \"%.40s\"", element->name, xml_text(in, child));
    }
}

void forbid(const struct xml_input *in, const xmlNode *element, const char *const *attributes,
            const char *unless)
{
    for (; *attributes; attributes++)
        if (xml_attribute(element, *attributes))
            xml_fail(in, element, "%s has no effect without %s", *attributes, unless);
}

uint64_t read_seed(const struct xml_input *in, const xmlNode *element)
{
    const xmlNode *seed = xml_required_attribute(in, element, "seed");
    long long value = 0;
    if (seed && (!parse_integers(xml_text(in, seed), &value, 1) || value < 0))
        xml_fail(in, seed, "seed is \"%s\", but must be an integer from 0 to %lld", xml_text(in, seed),
                 LLONG_MAX);
    return value;
}

static void read_heatbath(const struct xml_input *in, const xmlNode *element, struct heatbath *chain)
{
    const xmlNode *beta = xml_required_attribute(in, element, "beta");
    xml_reals(in, beta, &chain->beta, 1);
    if (chain->beta < 0)
        xml_fail(in, beta, "beta is %g, but must not be negative", chain->beta);
    xml_ints(in, xml_required_attribute(in, element, "sweeps"), &chain->sweeps, 1, 0, MAX_SWEEPS);
    chain->seed = read_seed(in, element);
}

void read_gauge(const struct xml_input *in, const xmlNode *element, struct gauge_spec *gauge)
{
    allow_only(in, element,
               NAMES("file", "pattern", "generate", "format", "name", "lattice", "beta", "sweeps", "seed",
                     "reunitarise", "links", "dataset"),
               NO_NAMES);
    const xmlNode *generate = xml_attribute(element, "generate"),
                  *pattern = xml_attribute(element, "pattern");
    const int ways = (xml_attribute(element, "file") != NULL) + (pattern != NULL) + (generate != NULL);
    if (ways != 1)
        xml_fail(in, element, "<gauge> needs exactly one of file, pattern and generate");
    if (pattern)
        forbid(in, element, NAMES("name"), "file or generate");
    if (generate) {
        xml_required_attribute(in, element, "lattice");
        forbid(in, element, NAMES("format", "links", "dataset"), "file or pattern");
        static const enum gauge_origin origins[] = {GAUGE_UNIT, GAUGE_HEATBATH};
        gauge->origin = origins[xml_choice(in, generate, NAMES("unit", "heatbath"), 0)];
    } else {
        gauge->origin = GAUGE_FILE;
    }
    xml_flag(in, xml_attribute(element, "reunitarise"), &gauge->reunitarise);
    if (gauge->origin == GAUGE_HEATBATH)
        read_heatbath(in, element, &gauge->chain);
    else
        forbid(in, element, NAMES("beta", "sweeps", "seed"), "generate=\"heatbath\"");
}

struct flow read_flow_steps(const struct xml_input *in, const xmlNode *element)
{
    const double rounding = 1e-12;
    double time = 1, step = 0.02;
    xml_positive(in, xml_required_attribute(in, element, "time"), &time);
    xml_positive(in, xml_attribute(element, "step"), &step);
    require_stable_flow(in, element, step);
    const double steps = fmax(1, ceil(time / step * (1 - rounding)));
    if (steps > MAX_FLOW_STEPS)
        xml_fail(in, element, "a time of %g in steps of %g is over the limit of %d steps", time, step,
                 MAX_FLOW_STEPS);
    return (struct flow){
        .steps = in->status->code ? 1 : (int)steps, .step = time / steps, .directions = ALL_DIRECTIONS};
}

static void read_smearing_steps(const struct xml_input *in, const xmlNode *element,
                                struct link_smearing *smearing)
{
    static const char *const weights[] = {[STOUT] = "rho", [APE] = "weight", [HYP] = "alphas"};
    if (smearing->kind == FLOW) {
        allow_only(in, element, NAMES("type", "time", "step", "directions"), NO_NAMES);
        const struct flow flow = read_flow_steps(in, element);
        *smearing = smearing_by_flow(&flow);
        return;
    }
    allow_only(in, element, NAMES("type", "steps", "directions", weights[smearing->kind]), NO_NAMES);
    xml_ints(in, xml_required_attribute(in, element, "steps"), &smearing->steps, 1, 1, MAX_SMEARING_STEPS);
    xml_reals(in, xml_required_attribute(in, element, weights[smearing->kind]), smearing->weight,
              smearing->kind == HYP ? 3 : 1);
}

void read_links(const struct xml_input *in, const xmlNode *parent, struct link_smearing *smearing)
{
    const xmlNode *element = xml_optional(in, parent, "links");
    if (!element)
        return;
    smearing->kind = xml_choice(in, xml_required_attribute(in, element, "type"),
                                NAMES("stout", "ape", "hyp", "flow"), STOUT);
    read_smearing_steps(in, element, smearing);
    enum { ALL, SPACE };
    const int directions = xml_choice(in, xml_attribute(element, "directions"), NAMES("all", "space"),
                                      xml_is(parent, "action") ? ALL : SPACE);
    smearing->directions = directions == SPACE ? SPACE_DIRECTIONS : ALL_DIRECTIONS;
}

const char *next_word(const struct xml_input *in, const char **text)
{
    const char *word = *text;
    const int length = (int)strcspn(word, " \t\r\n");
    *text += length + strspn(word + length, " \t\r\n");
    return xml_string(in, "%.*s", length, word);
}

/* Keeps them in rising order. Returns false if that mass was there already. */
static bool insert_mass(struct masses *masses, double mass, double epsilon, const char *name)
{
    bool is_new = true;
    int at = masses->count++;
    for (; at > 0 && masses->value[at - 1] >= mass; at--) {
        is_new &= masses->value[at - 1] != mass;
        masses->value[at] = masses->value[at - 1];
        masses->epsilon[at] = masses->epsilon[at - 1];
        masses->name[at] = masses->name[at - 1];
    }
    masses->value[at] = mass;
    masses->epsilon[at] = epsilon;
    masses->name[at] = name;
    return is_new;
}

/* One for all masses, or one for each in the order in which those were typed. */
static void read_epsilons(const struct xml_input *in, const xmlNode *list, struct masses *typed)
{
    int count = 0;
    for (const char *text = xml_text(in, list); *text; next_word(in, &text))
        count++;
    if (count > 1 && count != typed->count)
        xml_fail(in, list, "epsilon has %d values and mass has %d; give one epsilon, or one for each mass",
                 count, typed->count);
    else
        xml_reals(in, list, typed->epsilon, count);
    for (int n = 1; count == 1 && n < typed->count; n++)
        typed->epsilon[n] = typed->epsilon[0];
}

static void read_masses(const struct xml_input *in, const xmlNode *element, struct masses *masses)
{
    const xmlNode *kappa = xml_attribute(element, "kappa"), *mass = xml_attribute(element, "mass");
    const xmlNode *list = kappa ? kappa : mass;
    const char *name = kappa ? "kappa" : "mass";
    if (element && (!list || (kappa && mass)))
        xml_fail(in, element, "<action> needs exactly one of mass and kappa");
    struct masses typed = {0};
    const char *text = xml_text(in, list);
    while (*text && typed.count < MAX_MASSES)
        typed.name[typed.count++] = next_word(in, &text);
    if (*text)
        xml_fail(in, list, "%s is over the limit of %d values", name, MAX_MASSES);
    xml_reals(in, list, typed.value, typed.count);
    read_epsilons(in, xml_attribute(element, "epsilon"), &typed);
    masses->count = 0;
    for (int n = 0; n < typed.count; n++) {
        const double value = typed.value[n];
        if (kappa && !(value > 0))
            xml_fail(in, list, "kappa is %g, but must be positive", value);
        if (!insert_mass(masses, kappa ? 0.5 / value - 4 : value, typed.epsilon[n], typed.name[n]))
            xml_fail(in, list, "%s has %g twice", name, value);
    }
}

static void read_boundary(const struct xml_input *in, const xmlNode *element, qv_action *action)
{
    bool open = false;
    xml_flag(in, xml_attribute(element, "open-time"), &open);
    action->open_time = open;
    xml_reals(in, xml_attribute(element, "cf"), &action->cf, 1);
    if (!open)
        forbid(in, element, NAMES("cf"), "open-time=\"true\"");
    int boundary[4] = {1, 1, 1, open ? 0 : -1};
    xml_ints(in, xml_attribute(element, "boundary"), boundary, 4, -1, 1);
    if (open && boundary[3])
        xml_fail(in, element, "with open-time=\"true\" the last number of boundary must be 0");
    for (int mu = 0; mu < 4; mu++)
        action->boundary[mu] = boundary[mu];
    xml_reals(in, xml_attribute(element, "phases"), action->phases, 4);
}

enum { WILSON_TYPE, CLOVER_TYPE, NAIVE_TYPE, ASQTAD_TYPE, HISQ_TYPE, MOBIUS_TYPE };

static int read_action_type(const struct xml_input *in, const xmlNode *element)
{
    return xml_choice(in, xml_required_attribute(in, element, "type"),
                      NAMES("wilson", "clover", "staggered", "asqtad", "hisq", "mobius"), WILSON_TYPE);
}

enum action_kind read_action_kind(const struct xml_input *in, const xmlNode *element)
{
    static const enum action_kind kinds[] = {
        [WILSON_TYPE] = WILSON_ACTION, [CLOVER_TYPE] = WILSON_ACTION, [NAIVE_TYPE] = NAIVE_ACTION,
        [ASQTAD_TYPE] = ASQTAD_ACTION, [HISQ_TYPE] = HISQ_ACTION,     [MOBIUS_TYPE] = MOBIUS_ACTION};
    return xml_attribute(element, "type") ? kinds[read_action_type(in, element)] : WILSON_ACTION;
}

void read_action(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec,
                 struct masses *masses)
{
    qv_action *action = &spec->action;
    if (xml_attribute(element, "b5") || xml_attribute(element, "c5")) /* the nearest name would be m5 */
        xml_fail(in, element, "Chroma's b5 and c5 are called b and c here");
    allow_only(in, element,
               NAMES("type", "mass", "kappa", "csw", "twisted-mass", "boundary", "phases", "open-time", "cf",
                     "xi0", "nu", "csw-time", "exponential", "epsilon", "u0", "m5", "ls", "b", "c"),
               NAMES("links"));
    const bool clover = read_action_type(in, element) == CLOVER_TYPE;
    if (spec->kind != HISQ_ACTION)
        forbid(in, element, NAMES("epsilon"), "type=\"hisq\"");
    if (spec->kind != MOBIUS_ACTION)
        forbid(in, element, NAMES("m5", "ls", "b", "c"), "type=\"mobius\"");
    if (spec->kind == ASQTAD_ACTION)
        xml_positive(in, xml_required_attribute(in, element, "u0"), &spec->u0);
    else
        forbid(in, element, NAMES("u0"), "type=\"asqtad\"");
    read_masses(in, element, masses);
    if (clover)
        xml_reals(in, xml_required_attribute(in, element, "csw"), &action->csw, 1);
    else
        forbid(in, element, NAMES("csw", "csw-time", "exponential"), "type=\"clover\"");
    bool is_exponential = false;
    xml_flag(in, xml_attribute(element, "exponential"), &is_exponential);
    action->exponential = is_exponential;
    xml_reals(in, xml_attribute(element, "twisted-mass"), &action->twisted_mass, 1);
    read_boundary(in, element, action);

    if (!xml_attribute(element, "xi0")) {
        forbid(in, element, NAMES("nu", "csw-time"), "xi0");
        return;
    }
    action->time_direction = 3;
    xml_positive(in, xml_attribute(element, "xi0"), &action->xi0);
    xml_positive(in, xml_attribute(element, "nu"), &action->nu);
    if (clover)
        xml_reals(in, xml_required_attribute(in, element, "csw-time"), &action->csw_time, 1);
}

static void read_shell(const struct xml_input *in, const xmlNode *element, struct gaussian *gaussian,
                       struct link_smearing *links)
{
    gaussian->left_out = 3;
    xml_positive(in, xml_required_attribute(in, element, "width"), &gaussian->width);
    xml_ints(in, xml_required_attribute(in, element, "steps"), &gaussian->steps, 1, 1, MAX_SMEARING_STEPS);
    if (gaussian->steps < least_stable_steps(gaussian))
        xml_fail(in, element,
                 "a shell of width %g needs at least %.15g steps; with %d its iteration is unstable",
                 gaussian->width, least_stable_steps(gaussian), gaussian->steps);
    read_links(in, element, links);
}

/* Only its displacement can use a point's links. */
static void read_links_of_point(const struct xml_input *in, const xmlNode *element,
                                const struct source *point, struct link_smearing *links)
{
    read_links(in, element, links);
    if (links->steps && !point->displacement.length)
        xml_fail(in, element, "the <links> of a point have no effect without a displacement");
}

static void read_noise(const struct xml_input *in, const xmlNode *element, struct source_element *given)
{
    enum { SPIN, COLOUR, TIME, EVEN_ODD, DILUTIONS };
    struct source *source = &given->source;
    const xmlNode *dilution = xml_attribute(element, "dilution"), *slice = xml_attribute(element, "slice");
    struct noise_source *noise = &source->noise;
    bool is_diluted_in[DILUTIONS] = {false};
    for (const char *text = xml_text(in, dilution); *text;) {
        const char *word = next_word(in, &text);
        is_diluted_in[xml_choice_of(in, dilution, word, NAMES("spin", "colour", "time", "even-odd"), SPIN)] =
            true;
    }
    noise->by_spin = is_diluted_in[SPIN];
    noise->by_colour = is_diluted_in[COLOUR];
    noise->seed = read_seed(in, element);
    xml_ints(in, slice, &source->at[3], 1, INT_MIN, INT_MAX);
    noise->first_slice = source->at[3];
    noise->last_slice = slice ? source->at[3] : -1;
    given->is_diluted_in_time = is_diluted_in[TIME] && !slice;
    given->is_diluted_in_parity = is_diluted_in[EVEN_ODD];
}

struct source_element read_source(const struct xml_input *in, const xmlNode *element)
{
    enum { POINT_TYPE, SHELL_TYPE, WALL_TYPE, CORNER_WALL_TYPE, Z2_TYPE, Z4_TYPE, VOLUME_TYPE, FILE_TYPE };
    const int type =
        xml_choice(in, xml_required_attribute(in, element, "type"),
                   NAMES("point", "shell", "wall", "corner-wall", "z2", "z4", "volume", "file"), POINT_TYPE);
    struct source_element given = {.source = DEFAULT_PROFILE, .links = NO_LINK_SMEARING};
    struct source *source = &given.source;
    switch (type) {
    case POINT_TYPE:
        allow_only(in, element, NAMES("type", "name", "at", "displacement"), NAMES("links"));
        xml_ints(in, xml_required_attribute(in, element, "at"), source->at, 4, INT_MIN, INT_MAX);
        break;
    case SHELL_TYPE:
        allow_only(in, element, NAMES("type", "name", "at", "width", "steps", "displacement", BOOST_NAMES),
                   NAMES("links"));
        source->profile = SHELL;
        xml_ints(in, xml_required_attribute(in, element, "at"), source->at, 4, INT_MIN, INT_MAX);
        read_shell(in, element, &source->smearing, &given.links);
        break;
    case WALL_TYPE:
    case CORNER_WALL_TYPE:
        allow_only(in, element, NAMES("type", "name", "slice", WALL_MOMENTUM_NAMES), NO_NAMES);
        source->profile = type == WALL_TYPE ? WALL : CORNER_WALL;
        xml_ints(in, xml_required_attribute(in, element, "slice"), &source->at[3], 1, INT_MIN, INT_MAX);
        break;
    case Z2_TYPE:
    case Z4_TYPE:
        allow_only(in, element, NAMES("type", "name", "seed", "slice", "dilution"), NO_NAMES);
        source->profile = NOISE;
        source->noise.roots = type == Z4_TYPE ? 4 : 2;
        read_noise(in, element, &given);
        break;
    case VOLUME_TYPE:
        allow_only(in, element, NAMES("type", "name", "momentum"), NO_NAMES);
        xml_required_attribute(in, element, "momentum");
        source->profile = VOLUME;
        break;
    default:
        allow_only(in, element, NAMES("type", "name", "file", "dataset"), NO_NAMES);
        given.is_file = true;
    }
    read_leaning(in, element, source);
    if (type == POINT_TYPE)
        read_links_of_point(in, element, source, &given.links);
    return given;
}

void read_sink(const struct xml_input *in, const xmlNode *element, struct source *sink,
               struct link_smearing *links)
{
    sink->profile = xml_choice(in, xml_required_attribute(in, element, "type"), NAMES(SINK_NAMES), POINT);
    if (sink->profile == SHELL) {
        allow_only(in, element, NAMES("type", "name", "width", "steps", "displacement", BOOST_NAMES),
                   NAMES("links"));
        read_shell(in, element, &sink->smearing, links);
    } else if (sink->profile == POINT) {
        allow_only(in, element, NAMES("type", "name", "displacement"), NAMES("links"));
    } else {
        allow_only(in, element, NAMES("type", "name"), NO_NAMES);
    }
    read_leaning(in, element, sink);
    if (sink->profile == POINT)
        read_links_of_point(in, element, sink, links);
}

void read_spectrum(const struct xml_input *in, const xmlNode *element, enum quark_kind quarks,
                   struct spectrum_plan *plan)
{
    allow_only(in, element,
               NAMES("file", MOMENTA_NAMES, "average-momenta", "baryons", "time-reversal", "currents",
                     "mixed", "report"),
               NO_NAMES);
    plan->mesons = true;
    enum { THE_NUCLEON, ALL, NONE };
    static const int baryons[] = {[THE_NUCLEON] = 1 << NUCLEON, [ALL] = ALL_BARYONS, [NONE] = 0};
    plan->baryons = baryons[xml_choice(in, xml_attribute(element, "baryons"), NAMES("nucleon", "all", "none"),
                                       quarks == OF_SPINORS ? THE_NUCLEON : NONE)];
    plan->momenta = read_momenta(in, element);
    xml_flag(in, xml_attribute(element, "average-momenta"), &plan->average_momenta);
    xml_flag(in, xml_attribute(element, "time-reversal"), &plan->time_reversal);
    xml_flag(in, xml_attribute(element, "currents"), &plan->currents);
    if (!plan->baryons)
        forbid(in, element, NAMES("time-reversal"), "baryons");
}

static void read_schwarz(const struct xml_input *in, const xmlNode *element, qv_schwarz *schwarz)
{
    xml_ints(in, xml_attribute(element, "schwarz-block"), schwarz->block, 4, 1, MAX_EXTENT);
    xml_ints(in, xml_attribute(element, "schwarz-cycles"), &schwarz->cycles, 1, 1, QV_MAX_REPEATS);
    xml_ints(in, xml_attribute(element, "schwarz-steps"), &schwarz->steps, 1, 1, QV_MAX_REPEATS);
}

#define SCHWARZ_NAMES "schwarz-block", "schwarz-cycles", "schwarz-steps"
#define MULTIGRID_NAMES \
    "levels", "vectors", "block", "coarse-block", "setup-rounds", "smoother", "sweeps", "coarse-tolerance"

static void read_multigrid(const struct xml_input *in, const xmlNode *element,
                           qv_multigrid_options *multigrid)
{
    xml_ints(in, xml_attribute(element, "levels"), &multigrid->levels, 1, 2, 3);
    xml_ints(in, xml_attribute(element, "vectors"), &multigrid->vectors, 1, 1, INT_MAX);
    xml_ints(in, xml_attribute(element, "block"), multigrid->block, 4, 1, MAX_EXTENT);
    xml_ints(in, xml_attribute(element, "coarse-block"), multigrid->coarse_block, 4, 1, MAX_EXTENT);
    xml_ints(in, xml_attribute(element, "setup-rounds"), &multigrid->setup_rounds, 1, 1, QV_MAX_REPEATS);
    xml_ints(in, xml_attribute(element, "sweeps"), &multigrid->sweeps, 1, 1, QV_MAX_REPEATS);
    xml_tolerance(in, xml_attribute(element, "coarse-tolerance"), &multigrid->coarse_tolerance);
    multigrid->smoother = xml_choice(in, xml_attribute(element, "smoother"),
                                     NAMES("auto", "gauss-seidel", "schwarz"), QV_SMOOTHER_AUTO);
    read_schwarz(in, element, &multigrid->schwarz);
    if (multigrid->smoother == QV_SMOOTHER_SCHWARZ)
        forbid(in, element, NAMES("sweeps"), "smoother=\"gauss-seidel\"");
}

void read_solver(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec)
{
    qv_solver_options *solver = &spec->solver;
    allow_only(in, element,
               NAMES("type", "tolerance", "precision", "max-iterations", "stop", "spins", "multi-mass",
                     SCHWARZ_NAMES, MULTIGRID_NAMES),
               NO_NAMES);
    solver->method = xml_choice(in, xml_attribute(element, "type"), NAMES(METHOD_NAMES), QV_METHOD_AUTO);
    if (solver->method == QV_MULTIGRID)
        read_multigrid(in, element, &spec->multigrid);
    else
        forbid(in, element, NAMES(MULTIGRID_NAMES), "type=\"multigrid\"");
    if (solver->method == QV_SCHWARZ)
        read_schwarz(in, element, &solver->schwarz);
    else if (spec->multigrid.smoother != QV_SMOOTHER_SCHWARZ)
        forbid(in, element, NAMES(SCHWARZ_NAMES), "type=\"schwarz\" or smoother=\"schwarz\"");
    solver->precision =
        xml_choice(in, xml_attribute(element, "precision"), NAMES(PRECISION_NAMES), QV_PRECISION_AUTO);
    xml_tolerance(in, xml_attribute(element, "tolerance"), &solver->tolerance);
    xml_ints(in, xml_attribute(element, "max-iterations"), &solver->max_iterations, 1, 1, INT_MAX);
    solver->slice_direction = 3;
    solver->stop = xml_choice(in, xml_attribute(element, "stop"), NAMES(STOP_NAMES), QV_STOP_AUTO);
    spec->spins = xml_choice(in, xml_attribute(element, "spins"), NAMES("all", "upper", "lower"), ALL_SPINS);
    if (action_type_of(spec)->quarks == OF_SPINORS)
        forbid(in, element, NAMES("multi-mass"), "staggered quarks");
}
