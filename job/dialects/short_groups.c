#include "job/dialects/short_groups.h"

#include "job/tasks/gauge/gradient_flow.h"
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
