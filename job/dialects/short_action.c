#include "job/dialects/short_action.h"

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
