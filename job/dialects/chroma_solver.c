#include "job/dialects/chroma_solver.h"

#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_couplings.h"
#include "job/dialects/chroma_tags.h"
#include "job/dialects/chroma_walls.h"

#include <limits.h>
#include <string.h>

enum served_quarks { WILSON_QUARKS, WALL_QUARKS, ALL_QUARKS };

static const struct inverter {
    const char *name, *tolerance, *limit;
    /* With QV_METHOD_AUTO the limit is meant for another method, unless <SolverType> names one of ours. */
    qv_method method;
    enum served_quarks serves;
} inverters[] = {
    {"CG_INVERTER", "RsdCG", "MaxCG", QV_CG, ALL_QUARKS},
    {"BICGSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", QV_BICGSTAB, WILSON_QUARKS},
    {"IBICGSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", QV_BICGSTAB, WILSON_QUARKS},
    {"BICRSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", QV_BICGSTAB, WILSON_QUARKS},
    {"MR_INVERTER", "RsdMR", "MaxMR", QV_BICGSTAB, WILSON_QUARKS},
    {"RELIABLE_CG_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_CG, WILSON_QUARKS},
    {"RELIABLE_BICGSTAB_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_BICGSTAB, WILSON_QUARKS},
    {"RELIABLE_IBICGSTAB_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_BICGSTAB, WILSON_QUARKS},
    {"RICHARDSON_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO, WILSON_QUARKS},
    {"QUDA_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO, WILSON_QUARKS},
    {"QUDA_WILSON_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO, WILSON_QUARKS},
    {"QUDA_MULTIGRID_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_MULTIGRID, WILSON_QUARKS},
    {"QUDA_MULTIGRID_WILSON_INVERTER", "RsdTarget", "MaxIter", QV_MULTIGRID, WILSON_QUARKS},
    {"QPHIX_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO, WILSON_QUARKS},
    {"QPHIX_CLOVER_ITER_REFINE_BICGSTAB_INVERTER", "RsdTarget", "MaxIter", QV_BICGSTAB, WILSON_QUARKS},
    {"EIG_CG_INVERTER", "RsdCG", "MaxCG", QV_METHOD_AUTO, ALL_QUARKS},
    {"EIG_BiCG_INVERTER", "RsdCG", "MaxCG", QV_METHOD_AUTO, WILSON_QUARKS},
    {"FGMRESDR_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO, WILSON_QUARKS},
    {"QOP_CLOVER_MULTIGRID_INVERTER", "Residual", "MaxIter", QV_MULTIGRID, WILSON_QUARKS},
    {"MG_PROTO_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", QV_MULTIGRID, WILSON_QUARKS},
    {"MG_PROTO_QPHIX_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", QV_MULTIGRID,
     WILSON_QUARKS},
    {"MG_PROTO_QPHIX_EO_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", QV_MULTIGRID,
     WILSON_QUARKS},
    {"MDWF_INVERTER", "RsdTarget", "MaxIter", QV_CG, WALL_QUARKS},
    {"QUDA_NEF_INVERTER", "RsdTarget", "MaxIter", QV_CG, WALL_QUARKS},
};

static double csw_in_time(const qv_action *action)
{
    return action->time_direction < 0 ? action->csw : action->csw_time;
}

/* Chroma's solver would build its operator from this copy, and solve another equation than the action's. */
static void check_copy(const struct xml_input *in, const xmlNode *group, bool clover, const qv_action *action)
{
    qv_action copy = QV_ACTION_INIT;
    if (!group)
        return;
    read_chroma_couplings(in, group, clover, &copy);
    const bool differs_in_clover =
        differ_as_typed(copy.csw, action->csw) || differ_as_typed(csw_in_time(&copy), csw_in_time(action));
    if (differ_as_typed(copy.mass, action->mass) || differs_in_clover || differ_in_anisotropy(&copy, action))
        xml_fail(in, group, "<%s> differs from <FermionAction> in mass, clover coefficient or anisotropy",
                 group->name);
}

/* These are hints: a value that we do not know changes nothing. */
static void read_hints(const struct xml_input *in, const xmlNode *group, qv_solver_options *solver)
{
    const char *type = xml_text(in, xml_optional(in, group, "SolverType"));
    const char *precision = xml_text(in, xml_optional(in, group, "CudaSloppyPrecision"));
    if (solver->method == QV_METHOD_AUTO && !strcmp(type, "CG"))
        solver->method = QV_CG;
    if (solver->method == QV_METHOD_AUTO && !strcmp(type, "BICGSTAB"))
        solver->method = QV_BICGSTAB;
    if (!strcmp(precision, "DOUBLE"))
        solver->precision = solver->method == QV_MULTIGRID ? QV_SINGLE : QV_DOUBLE;
    if (!strcmp(precision, "SINGLE"))
        solver->precision = QV_SINGLE;
    if (!strcmp(precision, "HALF"))
        solver->precision = QV_HALF;
}

static const struct inverter *choose_inverter(const struct xml_input *in, const xmlNode *type)
{
    const char *names[COUNT_OF(inverters) + 1] = {NULL};
    for (int n = 0; n < COUNT_OF(inverters); n++)
        names[n] = inverters[n].name;
    return &inverters[chroma_choice(in, type, names)];
}

/* Chroma's own solvers judge an iterated residual, which goes on falling where rounding stops the true one.
 */
static void read_slack(const struct xml_input *in, const xmlNode *factor, struct solve_spec *spec)
{
    const double least_true_residual = 1e-15, slack_for_rounding = 10;
    if (!factor && spec->solver.tolerance < least_true_residual)
        spec->slack = slack_for_rounding;
    spec->slack_name = factor ? "RsdToleranceFactor" : "the rounding of double precision";
    xml_positive(in, factor, &spec->slack);
}

static void check_against_action(const struct xml_input *in, const xmlNode *type,
                                 const struct inverter *inverter, const struct solve_spec *spec)
{
    const xmlNode *group = type->parent;
    const bool is_for_walls = spec->kind == MOBIUS_ACTION;
    if (is_for_walls && inverter->serves == WILSON_QUARKS)
        xml_fail(in, type, "%s does not suit domain-wall quarks; choose CG_INVERTER", inverter->name);
    else if (!is_for_walls && inverter->serves == WALL_QUARKS)
        xml_fail(in, type, "%s suits only the actions DWF and NEF", inverter->name);
    else if (strstr(inverter->name, "_CLOVER_"))
        check_copy(in, xml_optional(in, group, "CloverParams"), true, &spec->action);
    else if (strstr(inverter->name, "_WILSON_"))
        check_copy(in, xml_optional(in, group, "WilsonParams"), false, &spec->action);
    else if (strstr(inverter->name, "MDWF_"))
        check_mdwf_copy(in, group, spec);
    else if (strstr(inverter->name, "_NEF_"))
        check_quda_nef_copy(in, xml_optional(in, group, "NEFParams"), spec);
}

void read_chroma_solver(const struct xml_input *in, const xmlNode *group, bool has_action,
                        struct solve_spec *spec)
{
    const qv_action *action = &spec->action;
    qv_solver_options *solver = &spec->solver;
    const xmlNode *type = xml_required(in, group, "invType");
    const struct inverter *inverter = choose_inverter(in, type);
    /* QOP alone has defaults. */
    const bool has_defaults = strstr(inverter->name, "QOP_") != NULL;
    const xmlNode *(*find)(const struct xml_input *, const xmlNode *, const char *) =
        has_defaults ? xml_optional : xml_required;
    int limit = 0;
    solver->tolerance = 1e-6;
    solver->method = inverter->method;
    if (spec->kind == MOBIUS_ACTION)
        solver->max_iterations = WALLS_MAX_ITERATIONS;
    read_hints(in, group, solver);
    xml_tolerance(in, find(in, group, inverter->tolerance), &solver->tolerance);
    xml_ints(in, find(in, group, inverter->limit), &limit, 1, 1, INT_MAX);
    /* A limit that was meant for another method must not cap ours, nor those that rescue multigrid. */
    if (solver->method == QV_CG || solver->method == QV_BICGSTAB || limit > solver->max_iterations)
        solver->max_iterations = limit;
    solver->stop = xml_choice(in, chroma_optional(in, group, "stop"), NAMES(STOP_NAMES), QV_STOP_AUTO);
    read_slack(in, xml_optional(in, group, "RsdToleranceFactor"), spec);
    if (spec->kind == MOBIUS_ACTION)
        solver->method = QV_CG;
    if (!has_action || !type || in->status->code)
        return;

    check_against_action(in, type, inverter, spec);
    const xmlNode *flag = xml_optional(in, group, "AntiPeriodicT");
    bool antiperiodic = action->boundary[3] < 0;
    xml_flag(in, flag, &antiperiodic);
    if (antiperiodic != (action->boundary[3] < 0))
        xml_log(in, flag, LOG_WARNING,
                "<AntiPeriodicT> contradicts the action's boundary, which is the one used");
    xml_log(in, type, LOG_INFO, "%s runs as %s, to a true residual of %g within %d iterations",
            inverter->name,
            (const char *[]){"the automatic choice of solver", "CG", "BiCGStab", "Schwarz",
                             "multigrid"}[solver->method],
            solver->tolerance, solver->max_iterations);
}
