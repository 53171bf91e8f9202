#include "job/dialects/short_walls.h"

#include "job/tasks/solve/actions.h"

#include <limits.h>

static void refuse_what_does_not_suit(const struct xml_input *in, const xmlNode *action,
                                      const xmlNode *solver, const struct solve_spec *spec)
{
    if (xml_attribute(action, "kappa"))
        xml_fail(in, action, "domain-wall quarks have no kappa; give mass");
    if (xml_attribute(action, "twisted-mass"))
        xml_fail(in, action, "domain-wall quarks have no twisted mass; for twisted boundaries, give phases");
    if (spec->action.open_time)
        xml_fail(in, action,
                 "open-time does not suit domain-wall quarks; boundary=\"1 1 1 0\" cuts the lattice in time");
    if (spec->solver.method != QV_METHOD_AUTO && spec->solver.method != QV_CG)
        xml_fail(in, solver, "only CG suits domain-wall quarks; choose cg or auto");
}

void read_walls(const struct xml_input *in, const xmlNode *action, const xmlNode *solver,
                const struct masses *masses, struct solve_spec *spec)
{
    struct walls *walls = &spec->walls;
    refuse_what_does_not_suit(in, action, solver, spec);
    *walls = (struct walls){.b = 1};
    xml_reals(in, xml_required_attribute(in, action, "m5"), &walls->m5, 1);
    xml_ints(in, xml_required_attribute(in, action, "ls"), &walls->slices, 1, INT_MIN, INT_MAX);
    xml_reals(in, xml_attribute(action, "b"), &walls->b, 1);
    xml_reals(in, xml_attribute(action, "c"), &walls->c, 1);
    struct solve_spec at_mass = *spec;
    for (int n = 0; n < masses->count; n++) {
        at_mass.action.mass = masses->value[n];
        check_walls(in, action, &at_mass);
    }
    spec->solver.method = QV_CG;
    if (!xml_attribute(solver, "max-iterations"))
        spec->solver.max_iterations = WALLS_MAX_ITERATIONS;
}
