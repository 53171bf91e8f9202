#include "job/tasks/solve/solve_record.h"

#include "job/plan/records.h"
#include "job/tasks/make_gauge.h"
#include "job/tasks/solve/actions.h"

/* Chroma takes three phases, so the last that is zero is left out. All four are written only if none is. */
static void add_phases(xmlNode *group, const qv_action *action)
{
    int left_out = 3;
    while (left_out >= 0 && action->phases[left_out] != 0)
        left_out--;
    double phases[4], directions[4];
    int count = 0;
    for (int mu = 0; mu < 4; mu++) {
        if (mu == left_out)
            continue;
        phases[count] = action->phases[mu];
        directions[count] = mu;
        count++;
    }
    xml_add_reals(group, "phases_by_pi", phases, count);
    xml_add_reals(group, "phases_dir", directions, count);
}

static void add_boundary(xmlNode *group, const qv_action *action)
{
    bool twisted = false;
    for (int mu = 0; mu < 4; mu++)
        twisted |= action->phases[mu] != 0;
    xml_add_text(group, "FermBC", twisted ? "TWISTED_FERMBC" : "SIMPLE_FERMBC");
    xml_add_text(group, "boundary", "%g %g %g %g", action->boundary[0], action->boundary[1],
                 action->boundary[2], action->open_time ? 0 : action->boundary[3]);
    if (twisted)
        add_phases(group, action);
}

static void add_action(xmlNode *group, const struct solve_spec *spec)
{
    action_type_of(spec)->record(group, spec);
    xmlNode *state = xml_add(group, "FermState");
    xml_add_text(state, "Name", "SIMPLE_FERM_STATE");
    add_boundary(xml_add(state, "FermionBC"), &spec->action);
}

static void add_gauge_file(xmlNode *solver, const struct task *links)
{
    if (links->file.path) {
        xmlNode *group = xml_add(solver, "GaugeFile");
        xml_add_text(group, "file_name", "%s", links->file.path);
        xml_add_text(group, "checksum", "%s", links->checksum ? links->checksum : "none");
    }
    if (gauge_spec_of(links)->reunitarise)
        xml_add_text(solver, "Reunitarise", "true");
}

/* Chroma passes InvertParam on without reading it, so that holds what is ours. */
void add_solve(xmlNode *group, const struct task *task)
{
    const struct solve_spec *spec = solve_spec_of(task);
    xml_add_text(group, "version", "9");
    xml_add_text(group, "quarkSpinType", "%s", (const char *[]){"FULL", "UPPER", "LOWER"}[spec->spins]);
    xml_add_text(group, "obsvP", "false");
    xmlNode *action = xml_add(group, "FermionAction"), *solver = xml_add(group, "InvertParam");
    if (!spec->chroma_action)
        add_action(action, spec);
    xml_add_children(action, spec->chroma_action);
    xml_add_copy(action, spec->chroma_boundary);
    xml_add_text(solver, "invType", RECORDED_SOLVER_TYPE);
    xml_add_reals(solver, "RsdTarget", &spec->solver.tolerance, 1);
    xml_add_text(solver, "MaxIter", "%d", spec->solver.max_iterations);
    if (spec->solver.stop == QV_STOP_SLICES)
        xml_add_text(solver, "EachTimeSlice", "true");
    if (spec->solver.stop == QV_STOP_LATTICE)
        xml_add_text(solver, "stop", "lattice");
    xml_add_text(solver, "Method", "%s", (const char *[]){METHOD_NAMES}[spec->solver.method]);
    xml_add_text(solver, "Precision", "%s", (const char *[]){PRECISION_NAMES}[spec->solver.precision]);
    add_gauge_file(solver, task->operand[LINKS]->origin);
    add_smeared_links(solver, task);
}
