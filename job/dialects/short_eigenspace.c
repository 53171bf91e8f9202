#include "job/dialects/short_eigenspace.h"

#include <limits.h>

struct eigenspace_spec read_eigenspace(const struct xml_input *in, const xmlNode *element,
                                       const struct solve_spec *solve, const struct masses *masses)
{
    struct eigenspace_spec spec = {.solve = *solve, .search.tolerance = 1e-10};
    spec.solve.action.mass = masses->value[0];
    spec.solve.epsilon = masses->epsilon[0];
    allow_only(in, element, NAMES("vectors", "tolerance", "precision", "file", "block", "basis"), NO_NAMES);
    xml_ints(in, xml_required_attribute(in, element, "vectors"), &spec.search.wanted, 1, 1, INT_MAX);
    xml_tolerance(in, xml_attribute(element, "tolerance"), &spec.search.tolerance);
    xml_ints(in, xml_attribute(element, "block"), &spec.search.block, 1, 1, MAX_COLUMNS);
    xml_ints(in, xml_attribute(element, "basis"), &spec.search.length, 1, 1, INT_MAX);
    spec.precision = xml_choice(in, xml_attribute(element, "precision"), NAMES("double", "single"), DOUBLE);
    if (solve->solver.method != QV_METHOD_AUTO && solve->solver.method != QV_CG)
        xml_fail(in, element, "<eigenspace> deflates only CG; give <solver> the type cg or auto");
    return spec;
}
