#include "job/dialects/chroma_walls.h"

#include "job/dialects/chroma_couplings.h"
#include "job/dialects/chroma_tags.h"
#include "job/tasks/solve/actions.h"
#include "lib/base/text.h"

#include <limits.h>

/* `shape` has the fifth dimension, and `group` the mass. b and c are Shamir's. */
static void read_shamir(const struct xml_input *in, const xmlNode *group, const xmlNode *shape,
                        struct solve_spec *spec)
{
    spec->walls = (struct walls){.b = 1};
    xml_reals(in, xml_required(in, shape, "OverMass"), &spec->walls.m5, 1);
    xml_reals(in, xml_required(in, group, "Mass"), &spec->action.mass, 1);
    xml_ints(in, xml_required(in, shape, "N5"), &spec->walls.slices, 1, INT_MIN, INT_MAX);
}

static void warn_of_anisotropy(const struct xml_input *in, const xmlNode *group)
{
    const xmlNode *anisotropy = xml_optional(in, group, "AnisoParam");
    bool is_set = false;
    xml_flag(in, xml_optional(in, anisotropy, "anisoP"), &is_set);
    if (is_set)
        xml_log(in, anisotropy, LOG_WARNING,
                "as in Chroma, NEF ignores <AnisoParam>, so these quarks are isotropic");
    chroma_pass_over(group, NAMES("AnisoParam"));
}

void read_chroma_walls(const struct xml_input *in, const xmlNode *group, bool is_nef, struct solve_spec *spec)
{
    const xmlNode *former = xml_optional(in, group, "ChiralParam"), *shape = former ? former : group;
    spec->kind = MOBIUS_ACTION;
    spec->wall_report = is_nef ? NEF_OBSERVABLES : DWF_OBSERVABLES;
    read_shamir(in, group, shape, spec);
    chroma_pass_over(shape, NAMES("a5", "NWilsVec"));
    if (is_nef) {
        xml_reals(in, xml_required(in, group, "b5"), &spec->walls.b, 1);
        xml_reals(in, xml_required(in, group, "c5"), &spec->walls.c, 1);
        warn_of_anisotropy(in, group);
    } else {
        read_chroma_anisotropy(in, group, &spec->action);
    }
    check_walls(in, group, spec);
}

static void compare(const struct xml_input *in, const xmlNode *group, const struct solve_spec *copy,
                    const struct solve_spec *spec)
{
    const char *tag = differ_as_typed(copy->action.mass, spec->action.mass) ? "Mass"
                      : differ_as_typed(copy->walls.m5, spec->walls.m5)     ? "OverMass"
                      : copy->walls.slices != spec->walls.slices            ? "N5"
                      : differ_as_typed(copy->walls.b, spec->walls.b)       ? "b5"
                      : differ_as_typed(copy->walls.c, spec->walls.c)       ? "c5"
                      : differ_in_anisotropy(&copy->action, &spec->action)  ? "AnisoParam"
                                                                            : NULL;
    if (tag)
        xml_fail(in, group, "<%s> differs from <FermionAction> in <%s>", group->name, tag);
}

void check_mdwf_copy(const struct xml_input *in, const xmlNode *group, const struct solve_spec *spec)
{
    struct solve_spec copy = default_solve_spec();
    read_shamir(in, group, group, &copy);
    xml_reals(in, xml_optional(in, group, "b5"), &copy.walls.b, 1);
    xml_reals(in, xml_optional(in, group, "c5"), &copy.walls.c, 1);
    read_chroma_anisotropy(in, group, &copy.action);
    compare(in, group, &copy, spec);
}

/* It is one number, or one for each slice. Returns the one that is farthest from `wanted`. */
static double read_coefficient(const struct xml_input *in, const xmlNode *node, int slices, double wanted)
{
    double values[MAX_SLICES] = {wanted}, farthest = wanted;
    const int count = parse_reals(xml_text(in, node), values, slices) ? slices : 1;
    xml_reals(in, node, values, count);
    for (int s = 0; s < count; s++)
        if (fabs(values[s] - wanted) > fabs(farthest - wanted))
            farthest = values[s];
    return farthest;
}

void check_quda_nef_copy(const struct xml_input *in, const xmlNode *group, const struct solve_spec *spec)
{
    const struct walls *walls = &spec->walls;
    struct solve_spec copy = *spec; /* it has no anisotropy of its own */
    if (!group)
        return;
    read_shamir(in, group, group, &copy);
    copy.walls.b = read_coefficient(in, xml_required(in, group, "b5"), walls->slices, walls->b);
    copy.walls.c = read_coefficient(in, xml_required(in, group, "c5"), walls->slices, walls->c);
    compare(in, group, &copy, spec);
}
