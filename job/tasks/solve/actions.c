#include "job/tasks/solve/actions.h"

#include "api/choices.h"
#include "dslash/mobius/mobius.h"
#include "dslash/staggered/staggered.h"
#include "dslash/wilson/wilson.h"
#include "job/xml/xml_output.h"

/* ---- Wilson and clover quarks ---- */

static const struct fermion *create_wilson(struct pool *pool, struct context *context,
                                           const struct gauge *links, const struct solve_spec *spec)
{
    const struct action action = action_of(&spec->action, &context->domain);
    return wilson_create(pool, &context->domain, &context->layout, links, &action, NULL);
}

static void record_anisotropy(xmlNode *group, const qv_action *action)
{
    if (action->time_direction < 0)
        return;
    xmlNode *anisotropy = xml_add(group, "AnisoParam");
    xml_add_text(anisotropy, "anisoP", "true");
    xml_add_text(anisotropy, "t_dir", "%d", action->time_direction);
    xml_add_reals(anisotropy, "xi_0", &action->xi0, 1);
    xml_add_reals(anisotropy, "nu", &action->nu, 1);
}

/* An action that Chroma lacks gets a name that Chroma will not mistake for one of its own. */
static void record_wilson(xmlNode *group, const struct solve_spec *spec)
{
    const qv_action *action = &spec->action;
    const bool anisotropic = action->time_direction >= 0, clover = action->csw != 0 || action->csw_time != 0;
    const bool twisted = action->twisted_mass != 0;
    const bool is_unknown_to_chroma =
        action->open_time || action->exponential || (twisted && (clover || anisotropic));
    const char *wilson = twisted ? "PARWILSON" : "WILSON";
    xml_add_text(group, "FermAct", "%s%s", is_unknown_to_chroma ? "QUIVER_" : "", clover ? "CLOVER" : wilson);
    xml_add_reals(group, "Mass", &action->mass, 1);
    if (action->exponential)
        xml_add_text(group, "Exponential", "true");
    if (twisted)
        xml_add_reals(group, "H", &action->twisted_mass, 1);
    if (action->open_time)
        xml_add_reals(xml_add(group, "OpenTime"), "cF", &action->cf, 1);
    if (clover)
        xml_add_reals(group, anisotropic ? "clovCoeffR" : "clovCoeff", &action->csw, 1);
    if (clover && anisotropic)
        xml_add_reals(group, "clovCoeffT", &action->csw_time, 1);
    record_anisotropy(group, action);
}

/* ---- Staggered quarks ---- */

static const struct fermion *create_staggered(struct pool *pool, struct context *context,
                                              const struct gauge *links, const struct solve_spec *spec)
{
    static const enum staggered_kind kinds[ACTION_KINDS] = {
        [NAIVE_ACTION] = NAIVE_STAGGERED, [ASQTAD_ACTION] = ASQTAD, [HISQ_ACTION] = HISQ};
    const struct action common = action_of(&spec->action, &context->domain);
    const struct staggered_action action = {.kind = kinds[spec->kind],
                                            .mass = common.mass,
                                            .epsilon = spec->epsilon,
                                            .u0 = spec->u0,
                                            .boundary = {XYZT(common.boundary)},
                                            .phase = {XYZT(common.phase)}};
    return context_agree(context) ? NULL : staggered_create(pool, &context->domain, links, &action);
}

/* Chroma's staggered actions have other signs eta, so these have names of their own. */
static void record_naive(xmlNode *group, const struct solve_spec *spec)
{
    xml_add_text(group, "FermAct", "QUIVER_STAGGERED");
    xml_add_reals(group, "Mass", &spec->action.mass, 1);
}

static void record_asqtad(xmlNode *group, const struct solve_spec *spec)
{
    xml_add_text(group, "FermAct", "QUIVER_ASQTAD");
    xml_add_reals(group, "Mass", &spec->action.mass, 1);
    xml_add_reals(group, "u0", &spec->u0, 1);
}

static void record_hisq(xmlNode *group, const struct solve_spec *spec)
{
    xml_add_text(group, "FermAct", "QUIVER_HISQ");
    xml_add_reals(group, "Mass", &spec->action.mass, 1);
    xml_add_reals(group, "epsilon", &spec->epsilon, 1);
}

/* ---- Domain-wall quarks ---- */

static const struct fermion *create_mobius(struct pool *pool, struct context *context,
                                           const struct gauge *links, const struct solve_spec *spec)
{
    const struct mobius_action action = {.wilson = action_of(&spec->action, &context->domain),
                                         .walls = spec->walls};
    return mobius_create(pool, &context->domain, &context->layout, links, &action);
}

/* Chroma's NEF ignores an anisotropy. */
static void record_mobius(xmlNode *group, const struct solve_spec *spec)
{
    const struct walls *walls = &spec->walls;
    const bool is_shamir = walls->b == 1 && walls->c == 0;
    const char *mobius = spec->action.time_direction < 0 ? "NEF" : "QUIVER_NEF";
    xml_add_text(group, "FermAct", "%s", is_shamir ? "DWF" : mobius);
    xml_add_reals(group, "OverMass", &walls->m5, 1);
    xml_add_reals(group, "Mass", &spec->action.mass, 1);
    xml_add_text(group, "N5", "%d", walls->slices);
    if (!is_shamir) {
        xml_add_reals(group, "b5", &walls->b, 1);
        xml_add_reals(group, "c5", &walls->c, 1);
    }
    record_anisotropy(group, &spec->action);
}

void check_walls(const struct xml_input *in, const xmlNode *node, const struct solve_spec *spec)
{
    const qv_action *given = &spec->action;
    const double spatial = given->time_direction < 0 ? 1 : given->nu / given->xi0;
    const struct mobius_action action = {
        .wilson = {.mass = given->mass, .hopping = {spatial, spatial, spatial, 1}}, .walls = spec->walls};
    struct status verdict = {0};
    if (mobius_check(&action, &verdict))
        xml_fail(in, node, "%s", verdict.message);
}

/* ---- The list ---- */

#define STAGGERED_MEMBERS \
    .quarks = OF_COLOUR_VECTORS, .create = create_staggered, .with_mass = staggered_with_mass

const struct action_type *action_type_of(const struct solve_spec *spec)
{
    static const struct action_type types[ACTION_KINDS] = {
        [WILSON_ACTION] = {.quarks = OF_SPINORS, .create = create_wilson, .record = record_wilson},
        [NAIVE_ACTION] = {STAGGERED_MEMBERS, .record = record_naive},
        [ASQTAD_ACTION] = {STAGGERED_MEMBERS, .has_long_links = true, .record = record_asqtad},
        [HISQ_ACTION] = {STAGGERED_MEMBERS, .has_long_links = true, .record = record_hisq},
        [MOBIUS_ACTION] = {.quarks = OF_SPINORS, .create = create_mobius, .record = record_mobius}};
    return &types[spec->kind];
}

bool may_share_links(const struct solve_spec *first, const struct solve_spec *second)
{
    bool may = action_type_of(first)->with_mass && first->kind == second->kind &&
               first->epsilon == second->epsilon && first->u0 == second->u0;
    for (int mu = 0; mu < 4; mu++)
        may &= first->action.boundary[mu] == second->action.boundary[mu] &&
               first->action.phases[mu] == second->action.phases[mu];
    return may;
}
