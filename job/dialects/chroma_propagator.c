#include "job/dialects/chroma_propagator.h"

#include "job/dialects/chroma_actions.h"
#include "job/dialects/chroma_blockers.h"
#include "job/dialects/chroma_smearing.h"
#include "job/dialects/chroma_tags.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static void read_mass(const struct xml_input *in, const xmlNode *group, qv_action *action)
{
    const xmlNode *mass = chroma_optional(in, group, "Mass"), *kappa = chroma_optional(in, group, "Kappa");
    xml_mass(in, group, mass, kappa, &action->mass);
}

/* The tags that an action shares with a solver's CloverParams or WilsonParams. */
static void read_couplings(const struct xml_input *in, const xmlNode *group, bool clover, qv_action *action)
{
    read_mass(in, group, action);
    const xmlNode *anisotropy = chroma_optional(in, group, "AnisoParam");
    bool anisotropic = false;
    xml_flag(in, xml_required(in, anisotropy, "anisoP"), &anisotropic);
    if (anisotropic) {
        xml_ints(in, xml_required(in, anisotropy, "t_dir"), &action->time_direction, 1, 0, 3);
        xml_positive(in, xml_required(in, anisotropy, "xi_0"), &action->xi0);
        xml_positive(in, chroma_optional(in, anisotropy, "nu"), &action->nu);
    }
    chroma_pass_over(anisotropy, NAMES("t_dir", "xi_0", "nu"));
    if (!clover)
        return;
    chroma_pass_over(group, NAMES("u0", "MaxNorm"));
    xml_reals(in, xml_required(in, group, anisotropic ? "clovCoeffR" : "clovCoeff"), &action->csw, 1);
    if (anisotropic)
        xml_reals(in, xml_required(in, group, "clovCoeffT"), &action->csw_time, 1);
    const xmlNode *twist = chroma_optional(in, group, "TwistedM");
    double shift = 0;
    xml_reals(in, twist, &shift, 1);
    if (shift != 0)
        xml_fail(in, twist,
                 "<TwistedM> is not supported: in Chroma it acts on odd sites only, and is no twisted mass");
}

static void read_signs(const struct xml_input *in, const xmlNode *node, qv_action *action)
{
    int boundary[4] = {1, 1, 1, 1};
    xml_ints(in, node, boundary, 4, -1, 1);
    for (int mu = 0; mu < 4; mu++)
        action->boundary[mu] = boundary[mu];
}

/* `apart` is NULL, or stands for a bare <boundary> in `parent`. Returns whether it is twisted. */
static bool read_boundary(const struct xml_input *in, const xmlNode *parent, const xmlNode *apart,
                          qv_action *action)
{
    enum { PERIODIC, SIMPLE, TWISTED };
    const xmlNode *group = chroma_optional(in, parent, "FermionBC");
    const int kind = group ? chroma_choice(in, xml_required(in, group, "FermBC"),
                                           NAMES("PERIODIC_FERMBC", "SIMPLE_FERMBC", "TWISTED_FERMBC"))
                           : SIMPLE;
    read_signs(in,
               kind == PERIODIC  ? NULL
               : apart && !group ? apart
                                 : xml_required(in, group ? group : parent, "boundary"),
               action);
    if (kind != TWISTED)
        return false;
    double phases[3] = {0};
    int directions[3] = {0};
    xml_reals(in, xml_required(in, group, "phases_by_pi"), phases, 3);
    xml_ints(in, xml_required(in, group, "phases_dir"), directions, 3, 0, 3);
    for (int k = 0; k < 3; k++)
        action->phases[directions[k]] += phases[k];
    return true;
}

/* Chroma applies twisted boundaries before smearing, after each step and once more at the end. A phase on all
 * links of a direction passes through the smearing. */
static void repeat_twist(const struct xml_input *in, const xmlNode *state, int times, qv_action *action)
{
    xml_log(in, state, LOG_WARNING, "as in Chroma, a stout state applies twisted boundaries %d times over",
            times);
    for (int mu = 0; mu < 4; mu++) {
        if (action->boundary[mu] == 0)
            chroma_unsupported(in, state, "a twisted boundary of 0 in a stout state");
        action->phases[mu] *= times;
        action->boundary[mu] = pow(action->boundary[mu], times);
    }
}

static void read_state(const struct xml_input *in, const xmlNode *group, struct task *task,
                       struct solve_spec *spec)
{
    enum { SIMPLE, PERIODIC, SMEARED };
    qv_action *action = &spec->action;
    const xmlNode *state = chroma_optional(in, group, "FermState");
    if (chroma_set_aside(in))
        return;
    const int links = chroma_choice(in, xml_required(in, state, "Name"),
                                    NAMES("SIMPLE_FERM_STATE", "PERIODIC_FERM_STATE", "STOUT_FERM_STATE"));
    if (links == SMEARED)
        read_chroma_stout_state(in, state, &task->link_smearing);
    if (chroma_set_aside(in) && !xml_optional(in, state, "FermionBC"))
        return;
    if (links == PERIODIC)
        read_signs(in, NULL, action);
    else if (read_boundary(in, state ? state : group, spec->chroma_boundary, action) && links == SMEARED)
        repeat_twist(in, state, task->link_smearing.steps + 2, action);
    chroma_set_aside(in);
}

/* Returns whether its couplings could be read. */
static bool read_action(const struct xml_input *in, const xmlNode *group, struct task *task,
                        struct solve_spec *spec)
{
    qv_action *action = &spec->action;
    const char *name = chroma_actions[chroma_choice(in, xml_required(in, group, "FermAct"), chroma_actions)];
    if (strstr(name, "PARWILSON")) {
        read_mass(in, group, action);
        xml_reals(in, xml_required(in, group, "H"), &action->twisted_mass, 1);
    } else {
        read_couplings(in, group, strstr(name, "CLOVER") != NULL, action);
    }
    const bool is_read = !chroma_set_aside(in);
    read_state(in, group, task, spec);
    return is_read;
}

static const struct inverter {
    const char *name, *tolerance, *limit;
    /* With QV_METHOD_AUTO the limit is meant for another method, unless <SolverType> names one of ours. */
    qv_method method;
} inverters[] = {
    {"CG_INVERTER", "RsdCG", "MaxCG", QV_CG},
    {"BICGSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", QV_BICGSTAB},
    {"IBICGSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", QV_BICGSTAB},
    {"BICRSTAB_INVERTER", "RsdBiCGStab", "MaxBiCGStab", QV_BICGSTAB},
    {"MR_INVERTER", "RsdMR", "MaxMR", QV_BICGSTAB},
    {"RELIABLE_CG_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_CG},
    {"RELIABLE_BICGSTAB_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_BICGSTAB},
    {"RELIABLE_IBICGSTAB_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_BICGSTAB},
    {"RICHARDSON_MP_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO},
    {"QUDA_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO},
    {"QUDA_WILSON_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO},
    {"QUDA_MULTIGRID_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_MULTIGRID},
    {"QUDA_MULTIGRID_WILSON_INVERTER", "RsdTarget", "MaxIter", QV_MULTIGRID},
    {"QPHIX_CLOVER_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO},
    {"QPHIX_CLOVER_ITER_REFINE_BICGSTAB_INVERTER", "RsdTarget", "MaxIter", QV_BICGSTAB},
    {"EIG_CG_INVERTER", "RsdCG", "MaxCG", QV_METHOD_AUTO},
    {"EIG_BiCG_INVERTER", "RsdCG", "MaxCG", QV_METHOD_AUTO},
    {"FGMRESDR_INVERTER", "RsdTarget", "MaxIter", QV_METHOD_AUTO},
    {"QOP_CLOVER_MULTIGRID_INVERTER", "Residual", "MaxIter", QV_MULTIGRID},
    {"MG_PROTO_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", QV_MULTIGRID},
    {"MG_PROTO_QPHIX_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", QV_MULTIGRID},
    {"MG_PROTO_QPHIX_EO_CLOVER_INVERTER", "OuterSolverRsdTarget", "OuterSolverMaxIters", QV_MULTIGRID},
};

static bool differ(double a, double b)
{
    return fabs(a - b) > 1e-6 * (1 + fabs(a)); /* a kappa and its mass are seldom typed to all digits */
}

/* Chroma's solver would build its operator from this copy, and solve another equation than the action's. */
static void check_copy(const struct xml_input *in, const xmlNode *group, bool clover, const qv_action *action)
{
    qv_action copy = QV_ACTION_INIT;
    if (!group)
        return;
    read_couplings(in, group, clover, &copy);
    const bool isotropic = copy.time_direction < 0, action_isotropic = action->time_direction < 0;
    if (differ(copy.mass, action->mass) || differ(copy.csw, action->csw) || differ(copy.xi0, action->xi0) ||
        differ(copy.nu, action->nu) || (copy.xi0 != 1 && copy.time_direction != action->time_direction) ||
        differ(isotropic ? copy.csw : copy.csw_time, action_isotropic ? action->csw : action->csw_time))
        xml_fail(in, group, "<%s> differs from <FermionAction> in mass, clover coefficient or anisotropy",
                 group->name);
}

/* These are hints: a value that we do not know changes nothing. */
static void read_hints(const struct xml_input *in, const xmlNode *group, qv_solver_options *solver)
{
    const char *type = xml_text(in, xml_optional(in, group, "SolverType"));
    const char *precision = xml_text(in, xml_optional(in, group, "CudaSloppyPrecision"));
    if (solver->method == QV_METHOD_AUTO)
        solver->method = !strcmp(type, "CG")         ? QV_CG
                         : !strcmp(type, "BICGSTAB") ? QV_BICGSTAB
                                                     : QV_METHOD_AUTO;
    solver->precision = !strcmp(precision, "DOUBLE")
                            ? (solver->method == QV_MULTIGRID ? QV_SINGLE : QV_DOUBLE)
                        : !strcmp(precision, "SINGLE") ? QV_SINGLE
                        : !strcmp(precision, "HALF")   ? QV_HALF
                                                       : QV_PRECISION_AUTO;
}

static const struct inverter *choose_inverter(const struct xml_input *in, const xmlNode *type)
{
    const char *names[COUNT_OF(inverters) + 1] = {NULL};
    for (int n = 0; n < COUNT_OF(inverters); n++)
        names[n] = inverters[n].name;
    return &inverters[chroma_choice(in, type, names)];
}

/* `action` is NULL if it could not be read. */
static void read_solver(const struct xml_input *in, const xmlNode *group, const qv_action *action,
                        struct solve_spec *spec)
{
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
    read_hints(in, group, solver);
    xml_tolerance(in, find(in, group, inverter->tolerance), &solver->tolerance);
    xml_ints(in, find(in, group, inverter->limit), &limit, 1, 1, INT_MAX);
    /* A limit that was meant for another method must not cap ours, nor those that rescue multigrid. */
    if (solver->method == QV_CG || solver->method == QV_BICGSTAB || limit > solver->max_iterations)
        solver->max_iterations = limit;
    solver->stop = xml_choice(in, chroma_optional(in, group, "stop"), NAMES(STOP_NAMES), QV_STOP_AUTO);
    xml_positive(in, xml_optional(in, group, "RsdToleranceFactor"), &spec->slack);
    if (!action)
        return;

    if (strstr(inverter->name, "_CLOVER_"))
        check_copy(in, xml_optional(in, group, "CloverParams"), true, action);
    if (strstr(inverter->name, "_WILSON_"))
        check_copy(in, xml_optional(in, group, "WilsonParams"), false, action);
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

/* Up to version 6 the boundary stands beside the action, and in version 4 the action's tags do too. */
void read_chroma_propagator(const struct xml_input *in, const xmlNode *parameters, struct task *task,
                            struct solve_spec *spec)
{
    const int version = chroma_version(in, parameters, 4, 10);
    bool upper = false;
    if (version >= 6 && version <= 8)
        xml_flag(in, xml_required(in, parameters, "nonRelProp"), &upper);
    spec->spins = version >= 9 ? xml_choice(in, xml_required(in, parameters, "quarkSpinType"),
                                            NAMES("FULL", "UPPER", "LOWER"), ALL_SPINS)
                  : upper      ? UPPER_SPINS
                               : ALL_SPINS;
    const xmlNode *boundary = xml_optional(in, parameters, "boundary");
    if (version >= 7 && boundary)
        xml_fail(in, boundary, "from version 7 on, <boundary> belongs in <FermionAction>");
    spec->chroma_action = version == 4 ? parameters : xml_required(in, parameters, "FermionAction");
    spec->chroma_boundary = version == 4 ? NULL : boundary;
    if (chroma_set_aside(in) && version < 4)
        return;
    const bool has_action = spec->chroma_action && read_action(in, spec->chroma_action, task, spec);
    read_solver(in, xml_required(in, parameters, "InvertParam"), has_action ? &spec->action : NULL, spec);
    chroma_pass_over(parameters, NAMES("InvertParam", "obsvP", "numRetries"));
}
