#include "job/dialects/short_quarks.h"

#include "job/dialects/short_ends.h"
#include "job/dialects/short_momenta.h"
#include "job/tasks/profile.h"

#include <limits.h>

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
