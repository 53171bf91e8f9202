#include "job/dialects/short_gauge_tasks.h"

#include "job/dialects/short_groups.h"

#include <limits.h>

struct fixing_spec read_gauge_fixing(const struct xml_input *in, const xmlNode *element)
{
    enum { COULOMB, LANDAU };
    allow_only(in, element, NAMES("type", "tolerance", "max-sweeps", "over-relaxation"), NO_NAMES);
    const int type =
        xml_choice(in, xml_required_attribute(in, element, "type"), NAMES("coulomb", "landau"), COULOMB);
    struct gauge_fixing fixing = {.free_direction = type == LANDAU ? LANDAU_GAUGE : 3,
                                  .over_relaxation = GROWING_OVER_RELAXATION,
                                  .scheme = THETA_SCHEME,
                                  .tolerance = 1e-14,
                                  .max_sweeps = 20000};
    xml_tolerance(in, xml_attribute(element, "tolerance"), &fixing.tolerance);
    xml_ints(in, xml_attribute(element, "max-sweeps"), &fixing.max_sweeps, 1, 1, INT_MAX);
    const xmlNode *factor = xml_attribute(element, "over-relaxation");
    xml_reals(in, factor, &fixing.over_relaxation, 1);
    if (factor && !(fixing.over_relaxation >= 1 && fixing.over_relaxation < 2))
        xml_fail(in, element, "over-relaxation is %g, but must be from 1 to below 2", fixing.over_relaxation);
    return (struct fixing_spec){.fixing = fixing};
}

struct flow_spec read_flow(const struct xml_input *in, const xmlNode *element)
{
    allow_only(in, element, NAMES("time", "step", "file"), NO_NAMES);
    return (struct flow_spec){.flow = read_flow_steps(in, element), .time_direction = 3};
}
