#include "job/records.h"

#include "job/xml_output.h"

static char *finished(xmlNode *root)
{
    char *text = xml_serialise(root);
    xml_discard(root);
    return text;
}

char *gauge_record(const struct gauge_task *gauge)
{
    static const char *const names[] = {[GAUGE_FILE] = "gauge_file",
                                        [GAUGE_UNIT] = "unit",
                                        [GAUGE_WEAK_FIELD] = "weak_field",
                                        [GAUGE_DISORDERED] = "disordered",
                                        [GAUGE_HEATBATH] = "heatbath"};
    xmlNode *root = xml_new_root(names[gauge->origin]);
    if (gauge->origin == GAUGE_FILE)
        xml_add_text(root, "name", "%s", gauge->path);
    else if (gauge->origin != GAUGE_UNIT)
        xml_add_text(root, "seed", "%llu", (unsigned long long)gauge->chain.seed);
    if (gauge->origin == GAUGE_HEATBATH) {
        xml_add_reals(root, "beta", &gauge->chain.beta, 1);
        xml_add_text(root, "sweeps", "%d", gauge->chain.sweeps);
    }
    return finished(root);
}

static void add_boundary(xmlNode *group, const qv_action *action)
{
    /* Chroma takes three phases; a fourth is written only if none is zero. */
    double phases[4], directions[4];
    int count = 0, left_out = 3;
    while (left_out >= 0 && action->phases[left_out] != 0)
        left_out--;
    bool twisted = false;
    for (int mu = 0; mu < 4; mu++) {
        twisted |= action->phases[mu] != 0;
        phases[count] = action->phases[mu];
        directions[count] = mu;
        count += mu != left_out;
    }
    xml_add_text(group, "FermBC", twisted ? "TWISTED_FERMBC" : "SIMPLE_FERMBC");
    xml_add_reals(group, "boundary", action->boundary, 4);
    if (twisted) {
        xml_add_reals(group, "phases_by_pi", phases, count);
        xml_add_reals(group, "phases_dir", directions, count);
    }
}

static void add_action(xmlNode *group, const qv_action *action)
{
    const bool anisotropic = action->time_direction >= 0, clover = action->csw != 0 || action->csw_time != 0;
    xml_add_text(group, "FermAct", clover ? "CLOVER" : "WILSON");
    xml_add_reals(group, "Mass", &action->mass, 1);
    if (clover)
        xml_add_reals(group, anisotropic ? "clovCoeffR" : "clovCoeff", &action->csw, 1);
    if (clover && anisotropic)
        xml_add_reals(group, "clovCoeffT", &action->csw_time, 1);
    if (anisotropic) {
        xmlNode *anisotropy = xml_add(group, "AnisoParam");
        xml_add_text(anisotropy, "anisoP", "true");
        xml_add_text(anisotropy, "t_dir", "%d", action->time_direction);
        xml_add_reals(anisotropy, "xi_0", &action->xi0, 1);
        xml_add_reals(anisotropy, "nu", &action->nu, 1);
    }
    xmlNode *state = xml_add(group, "FermState");
    xml_add_text(state, "Name", "SIMPLE_FERM_STATE");
    add_boundary(xml_add(state, "FermionBC"), action);
}

static void add_solve(xmlNode *group, const struct task *task)
{
    xml_add_text(group, "version", "9");
    xml_add_text(group, "quarkSpinType", "FULL");
    xml_add_text(group, "obsvP", "false");
    add_action(xml_add(group, "FermionAction"), &task->action);
    xmlNode *solver = xml_add(group, "InvertParam");
    xml_add_text(solver, "invType", "QUIVER_INVERTER");
    xml_add_reals(solver, "RsdTarget", &task->solver.tolerance, 1);
    xml_add_text(solver, "MaxIter", "%d", task->solver.max_iterations);
}

static void add_source(xmlNode *group, const struct source_spec *spec)
{
    xml_add_text(group, "version", "6");
    xmlNode *source = xml_add(group, "Source");
    xml_add_text(source, "version", "2");
    xml_add_text(source, "SourceType", "POINT_SOURCE");
    xml_add_text(source, "j_decay", "%d", spec->decay_direction);
    xml_add_text(source, "t_srce", "%d %d %d %d", XYZT(spec->at));
    xml_add_text(group, "j_decay", "%d", spec->decay_direction);
    xml_add_text(group, "t_source", "%d", spec->at[spec->decay_direction]);
}

char *object_record(const struct task *maker, const char *gauge_record)
{
    const bool solved = maker->kind == SOLVE;
    xmlNode *root = xml_new_root(solved ? "Propagator" : "MakeSource");
    xml_add_text(root, "version", "1");
    if (solved)
        add_solve(xml_add(root, "ForwardProp"), maker);
    add_source(xml_add(root, "PropSource"), solved ? &maker->maker->source : &maker->source);
    xml_add_document(root, "Config_info", gauge_record);
    return finished(root);
}
