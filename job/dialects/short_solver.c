#include "job/dialects/short_solver.h"

#include "job/tasks/solve/actions.h"

#include <limits.h>

static void read_schwarz(const struct xml_input *in, const xmlNode *element, qv_schwarz *schwarz)
{
    xml_ints(in, xml_attribute(element, "schwarz-block"), schwarz->block, 4, 1, MAX_EXTENT);
    xml_ints(in, xml_attribute(element, "schwarz-cycles"), &schwarz->cycles, 1, 1, QV_MAX_REPEATS);
    xml_ints(in, xml_attribute(element, "schwarz-steps"), &schwarz->steps, 1, 1, QV_MAX_REPEATS);
}

#define SCHWARZ_NAMES "schwarz-block", "schwarz-cycles", "schwarz-steps"
#define MULTIGRID_NAMES \
    "levels", "vectors", "block", "coarse-block", "setup-rounds", "smoother", "sweeps", "coarse-tolerance"

static void read_multigrid(const struct xml_input *in, const xmlNode *element,
                           qv_multigrid_options *multigrid)
{
    xml_ints(in, xml_attribute(element, "levels"), &multigrid->levels, 1, 2, 3);
    xml_ints(in, xml_attribute(element, "vectors"), &multigrid->vectors, 1, 1, INT_MAX);
    xml_ints(in, xml_attribute(element, "block"), multigrid->block, 4, 1, MAX_EXTENT);
    xml_ints(in, xml_attribute(element, "coarse-block"), multigrid->coarse_block, 4, 1, MAX_EXTENT);
    xml_ints(in, xml_attribute(element, "setup-rounds"), &multigrid->setup_rounds, 1, 1, QV_MAX_REPEATS);
    xml_ints(in, xml_attribute(element, "sweeps"), &multigrid->sweeps, 1, 1, QV_MAX_REPEATS);
    xml_tolerance(in, xml_attribute(element, "coarse-tolerance"), &multigrid->coarse_tolerance);
    multigrid->smoother = xml_choice(in, xml_attribute(element, "smoother"),
                                     NAMES("auto", "gauss-seidel", "schwarz"), QV_SMOOTHER_AUTO);
    read_schwarz(in, element, &multigrid->schwarz);
    if (multigrid->smoother == QV_SMOOTHER_SCHWARZ)
        forbid(in, element, NAMES("sweeps"), "smoother=\"gauss-seidel\"");
}

void read_solver(const struct xml_input *in, const xmlNode *element, struct solve_spec *spec)
{
    qv_solver_options *solver = &spec->solver;
    allow_only(in, element,
               NAMES("type", "tolerance", "precision", "max-iterations", "stop", "spins", "multi-mass",
                     SCHWARZ_NAMES, MULTIGRID_NAMES),
               NO_NAMES);
    solver->method = xml_choice(in, xml_attribute(element, "type"), NAMES(METHOD_NAMES), QV_METHOD_AUTO);
    if (solver->method == QV_MULTIGRID)
        read_multigrid(in, element, &spec->multigrid);
    else
        forbid(in, element, NAMES(MULTIGRID_NAMES), "type=\"multigrid\"");
    if (solver->method == QV_SCHWARZ)
        read_schwarz(in, element, &solver->schwarz);
    else if (spec->multigrid.smoother != QV_SMOOTHER_SCHWARZ)
        forbid(in, element, NAMES(SCHWARZ_NAMES), "type=\"schwarz\" or smoother=\"schwarz\"");
    solver->precision =
        xml_choice(in, xml_attribute(element, "precision"), NAMES(PRECISION_NAMES), QV_PRECISION_AUTO);
    xml_tolerance(in, xml_attribute(element, "tolerance"), &solver->tolerance);
    xml_ints(in, xml_attribute(element, "max-iterations"), &solver->max_iterations, 1, 1, INT_MAX);
    solver->slice_direction = 3;
    solver->stop = xml_choice(in, xml_attribute(element, "stop"), NAMES(STOP_NAMES), QV_STOP_AUTO);
    spec->spins = xml_choice(in, xml_attribute(element, "spins"), NAMES("all", "upper", "lower"), ALL_SPINS);
    if (action_type_of(spec)->quarks == OF_SPINORS)
        forbid(in, element, NAMES("multi-mass"), "staggered quarks");
}
