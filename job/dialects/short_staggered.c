#include "job/dialects/short_staggered.h"

#include "job/tasks/solve/head_starts.h"

#include <strings.h>

/* CG takes about 20 / mass iterations, so physical quarks need more than Wilson quarks' limit. */
enum { DEFAULT_MAX_ITERATIONS = 100000 };

/* These are far wider than physics needs. They keep a slip from overflowing the inner iteration's numbers. */
struct range {
    const char *name;
    double least, most;
};

static const struct range range_of_mass = {.name = "mass", .least = 1e-9, .most = 1000},
                          range_of_epsilon = {.name = "epsilon", .least = -2, .most = 2},
                          range_of_u0 = {.name = "u0", .least = 0.5, .most = 2};

struct unsuitable {
    const char *element;
    const char *attribute; /* NULL: the whole element */
    const char *word;      /* in its value; NULL: any value */
    const char *advice;
};

#define LEAVE_OUT "leave it out"
#define ONLY_CG "choose cg or auto"
#define ONLY_MESONS "they give only mesons"
#define NO_SPIN "they have no spin, so " LEAVE_OUT

static const struct unsuitable unsuitables[] = {
    {.element = "action", .attribute = "kappa", .advice = "give mass, which is the m of 2 m + D"},
    {.element = "action", .attribute = "csw", .advice = LEAVE_OUT},
    {.element = "action", .attribute = "csw-time", .advice = LEAVE_OUT},
    {.element = "action", .attribute = "twisted-mass", .advice = "for twisted boundaries, give phases"},
    {.element = "action", .attribute = "xi0", .advice = "they are isotropic"},
    {.element = "action", .attribute = "nu", .advice = "they are isotropic"},
    {.element = "solver", .attribute = "type", .word = "bicgstab", .advice = ONLY_CG},
    {.element = "solver", .attribute = "type", .word = "multigrid", .advice = ONLY_CG},
    {.element = "solver", .attribute = "type", .word = "schwarz", .advice = ONLY_CG},
    {.element = "solver", .attribute = "spins", .advice = NO_SPIN},
    {.element = "source",
     .attribute = "type",
     .word = "shell",
     .advice = "choose point, wall, corner-wall, z2 or z4"},
    {.element = "source", .attribute = "displacement", .advice = "their mesons are local"},
    {.element = "source", .attribute = "dilution", .word = "spin", .advice = NO_SPIN},
    {.element = "sink", .attribute = "type", .word = "shell", .advice = "choose point"},
    {.element = "sink", .attribute = "type", .word = "wall", .advice = "choose point"},
    {.element = "sink", .attribute = "displacement", .advice = "their mesons are local"},
    {.element = "spectrum", .attribute = "baryons", .word = "nucleon", .advice = ONLY_MESONS},
    {.element = "spectrum", .attribute = "baryons", .word = "all", .advice = ONLY_MESONS},
    {.element = "spectrum", .attribute = "time-reversal", .advice = ONLY_MESONS},
    {.element = "three-point", .advice = "it needs the action wilson or clover"},
    {.element = "loops", .advice = "it needs the action wilson or clover"},
    {.element = "one-end", .advice = "for the pion, give <spectrum> and a <source> of noise on one slice"},
};

static bool has_word(const struct xml_input *in, const xmlNode *attribute, const char *word)
{
    for (const char *text = xml_text(in, attribute); *text;)
        if (!strcasecmp(next_word(in, &text), word))
            return true;
    return false;
}

static void refuse_if_found(const struct xml_input *in, const xmlNode *element, const struct unsuitable *what)
{
    const xmlNode *attribute = what->attribute ? xml_attribute(element, what->attribute) : NULL;
    if (!what->attribute)
        xml_fail(in, element, "<%s> does not suit staggered quarks; %s", what->element, what->advice);
    else if (attribute && (!what->word || has_word(in, attribute, what->word)))
        xml_fail(in, element, "<%s %s=\"%s\"> does not suit staggered quarks; %s", what->element,
                 what->attribute, what->word ? what->word : xml_text(in, attribute), what->advice);
}

/* A flag has several spellings, and does no harm if it is false. */
static void refuse_flag(const struct xml_input *in, const xmlNode *element, const char *name,
                        const char *advice)
{
    bool is_set = false;
    xml_flag(in, xml_attribute(element, name), &is_set);
    if (is_set)
        refuse_if_found(in, element,
                        &(struct unsuitable){
                            .element = (const char *)element->name, .attribute = name, .advice = advice});
}

void refuse_what_needs_spinors(const struct xml_input *in, const xmlNode *root)
{
    for (xmlNode *element = xmlFirstElementChild((xmlNode *)root); element;
         element = xmlNextElementSibling(element)) {
        for (int n = 0; n < COUNT_OF(unsuitables); n++)
            if (xml_is(element, unsuitables[n].element))
                refuse_if_found(in, element, &unsuitables[n]);
        if (xml_is(element, "action")) {
            xml_required_attribute(in, element, "mass");
            refuse_flag(in, element, "open-time", "boundary=\"1 1 1 0\" cuts the lattice in time");
        }
        if (xml_is(element, "spectrum"))
            refuse_flag(in, element, "currents", ONLY_MESONS);
    }
}

/* Deflation speeds up each mass by itself, but cannot serve multi-mass CG. */
static enum multi_mass_use read_multi_mass(const struct xml_input *in, const xmlNode *action,
                                           const xmlNode *solver, const struct masses *masses)
{
    const bool may_pay = masses->count > 1 && !xml_optional(in, action->parent, "eigenspace");
    const enum multi_mass_use use =
        xml_choice(in, xml_attribute(solver, "multi-mass"), NAMES(MULTI_MASS_NAMES), MULTI_MASS_WHERE_FASTER);
    return use == MULTI_MASS_WHERE_FASTER && !may_pay ? NEVER_MULTI_MASS : use;
}

int masses_in_group(const struct masses *masses, int first, enum multi_mass_use use)
{
    int count = 1;
    while (use != NEVER_MULTI_MASS && first + count < masses->count && count < MAX_SHARING_MASSES &&
           (use == ALWAYS_MULTI_MASS || masses->epsilon[first + count] == masses->epsilon[first]))
        count++;
    return use == ALWAYS_MULTI_MASS || multi_mass_pays(&masses->value[first], count, 1) ? count : 1;
}

static void require_within(const struct xml_input *in, const xmlNode *action, const struct range *range,
                           double value)
{
    if (value < range->least || value > range->most)
        xml_fail(in, action, "%s is %g, but staggered quarks need one from %g to %g", range->name, value,
                 range->least, range->most);
}

void adapt_solve_to_staggered(const struct xml_input *in, const xmlNode *action, const xmlNode *solver,
                              const struct masses *masses, struct solve_spec *spec)
{
    for (int n = 0; n < masses->count; n++) {
        require_within(in, action, &range_of_mass, masses->value[n]);
        require_within(in, action, &range_of_epsilon, masses->epsilon[n]);
    }
    require_within(in, action, &range_of_u0, spec->u0);
    spec->solver.method = QV_CG;
    spec->multi_mass = read_multi_mass(in, action, solver, masses);
    if (!xml_attribute(solver, "max-iterations"))
        spec->solver.max_iterations = DEFAULT_MAX_ITERATIONS;
}
