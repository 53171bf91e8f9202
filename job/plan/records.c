#include "job/plan/records.h"

#include "job/xml/xml_output.h"

#include <stdio.h>

#define SOLVER_TYPE "QUIVER_INVERTER"

static char *finished(xmlNode *root)
{
    char *text = xml_serialise(root);
    xml_discard(root);
    return text;
}

static xmlNode *child_of(xmlNode *parent, const char *name)
{
    xmlNode *child = xmlFirstElementChild(parent);
    while (child && !xml_is(child, name))
        child = xmlNextElementSibling(child);
    return child;
}

/* `links` is the root of a gauge field's record, or NULL. Smeared links hold the record of those before. */
static void add_earlier_smearings(xmlNode *group, xmlNode *links)
{
    xmlNode *list = xml_add(group, "SmearedLinks");
    for (; links && xml_is(links, "LinkSmear"); links = xmlFirstElementChild(child_of(links, "Config_info")))
        xml_add_copy(list, child_of(links, "LinkSmearing"));
}

/* Config_info tells of one gauge field, but a source, a solve and a sink may each name other links. So each
 * lists how its own were smeared, the latest smearing first, within a group that Chroma passes on whole. */
static void add_smeared_links(xmlNode *group, const struct task *task)
{
    xmlNode *links = xml_parse(named_links(task)->record);
    add_earlier_smearings(group, links);
    xml_discard(links);
}

char *gauge_record(const struct gauge_spec *gauge, const char *path)
{
    static const char *const names[] = {[GAUGE_FILE] = "gauge_file",
                                        [GAUGE_UNIT] = "unit",
                                        [GAUGE_WEAK_FIELD] = "weak_field",
                                        [GAUGE_DISORDERED] = "disordered",
                                        [GAUGE_HEATBATH] = "heatbath"};
    xmlNode *root = xml_new_root(names[gauge->origin]);
    if (gauge->origin == GAUGE_FILE)
        xml_add_text(root, "name", "%s", path);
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
    xml_add_text(group, "boundary", "%g %g %g %g", action->boundary[0], action->boundary[1],
                 action->boundary[2], action->open_time ? 0 : action->boundary[3]);
    if (twisted) {
        xml_add_reals(group, "phases_by_pi", phases, count);
        xml_add_reals(group, "phases_dir", directions, count);
    }
}

/* An action that Chroma lacks gets a name that Chroma will not mistake for one of its own. */
static void add_action(xmlNode *group, const qv_action *action)
{
    const bool anisotropic = action->time_direction >= 0, clover = action->csw != 0 || action->csw_time != 0;
    const bool twisted = action->twisted_mass != 0;
    xml_add_text(group, "FermAct", "%s%s",
                 action->open_time || (twisted && (clover || anisotropic)) ? "QUIVER_" : "",
                 clover    ? "CLOVER"
                 : twisted ? "PARWILSON"
                           : "WILSON");
    xml_add_reals(group, "Mass", &action->mass, 1);
    if (twisted)
        xml_add_reals(group, "H", &action->twisted_mass, 1);
    if (action->open_time)
        xml_add_reals(xml_add(group, "OpenTime"), "cF", &action->cf, 1);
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

static void add_gauge_file(xmlNode *solver, const struct task *links)
{
    while (links->kind != MAKE_GAUGE)
        links = links->operand[LINKS];
    xmlNode *group = links->file.path ? xml_add(solver, "GaugeFile") : NULL;
    xml_add_text(group, "file_name", "%s", links->file.path ? links->file.path : "");
    xml_add_text(group, "checksum", "%s", links->checksum ? links->checksum : "none");
    if (links->gauge.reunitarise)
        xml_add_text(solver, "Reunitarise", "true");
}

/* Chroma passes InvertParam on without reading it, so that holds what is ours. */
static void add_solve(xmlNode *group, const struct task *task)
{
    const struct solve_spec *spec = &task->solve;
    xml_add_text(group, "version", "9");
    xml_add_text(group, "quarkSpinType", "%s", (const char *[]){"FULL", "UPPER", "LOWER"}[spec->spins]);
    xml_add_text(group, "obsvP", "false");
    xmlNode *action = xml_add(group, "FermionAction"), *solver = xml_add(group, "InvertParam");
    if (!spec->chroma_action)
        add_action(action, &spec->action);
    xml_add_children(action, spec->chroma_action);
    xml_add_copy(action, spec->chroma_boundary);
    xml_add_text(solver, "invType", SOLVER_TYPE);
    xml_add_reals(solver, "RsdTarget", &spec->solver.tolerance, 1);
    xml_add_text(solver, "MaxIter", "%d", spec->solver.max_iterations);
    if (spec->solver.stop == QV_STOP_SLICES)
        xml_add_text(solver, "EachTimeSlice", "true");
    if (spec->solver.stop == QV_STOP_LATTICE)
        xml_add_text(solver, "stop", "lattice");
    xml_add_text(solver, "Method", "%s", (const char *[]){METHOD_NAMES}[spec->solver.method]);
    xml_add_text(solver, "Precision", "%s", (const char *[]){PRECISION_NAMES}[spec->solver.precision]);
    add_gauge_file(solver, task->operand[LINKS]);
    add_smeared_links(solver, task);
}

static void add_link_smearing(xmlNode *group, const struct link_smearing *s)
{
    const int left_out = __builtin_ctz(~s->directions);
    xml_add_text(group, "version", "%d", (int[]){[STOUT] = 3, [APE] = 2, [HYP] = 5}[s->kind]);
    xml_add_text(group, "LinkSmearingType", "%s_SMEAR", (const char *[]){"STOUT", "APE", "HYP"}[s->kind]);
    xml_add_text(group, s->kind == HYP ? "num_smear" : "link_smear_num", "%d", s->steps);
    for (int n = 0; n < (s->kind == HYP ? 3 : 1); n++)
        xml_add_reals(group,
                      s->kind == HYP ? (const char *[]){"alpha1", "alpha2", "alpha3"}[n] : "link_smear_fact",
                      &s->weight[n], 1);
    if (s->kind == STOUT) {
        xml_add_text(group, "smear_dirs", "%d %d %d %d", s->directions & 1, s->directions >> 1 & 1,
                     s->directions >> 2 & 1, s->directions >> 3 & 1);
        return;
    }
    xml_add_text(group, "no_smear_dir", "%d", left_out);
    xml_add_text(group, "BlkMax", "%d", s->max_sweeps);
    xml_add_reals(group, "BlkAccu", &s->accuracy, 1);
}

/* What sources and sinks share. */
static void add_profile(xmlNode *group, const char *tag, const char *type, const struct task *task)
{
    const struct source *source = &task->source;
    xml_add_text(group, "version", source->profile < WALL ? "2" : "1");
    xml_add_text(group, tag, "%s", type);
    xml_add_text(group, "j_decay", "%d", source->direction);
    if (source->profile != SHELL)
        return;
    xmlNode *smearing = xml_add(group, "SmearingParam");
    xml_add_text(smearing, "wvf_kind", source->smearing.steps ? "GAUGE_INV_GAUSSIAN" : "NONE");
    xml_add_reals(smearing, "wvf_param", &source->smearing.width, 1);
    xml_add_text(smearing, "wvfIntPar", "%d", source->smearing.steps);
    xml_add_text(smearing, "no_smear_dir", "%d", source->smearing.left_out);
    if (task->link_smearing.steps)
        add_link_smearing(xml_add(group, "LinkSmearing"), &task->link_smearing);
    if (source->smearing.steps)
        add_smeared_links(group, task);
}

static void add_noise(xmlNode *group, const struct source *source)
{
    const struct noise_source *noise = &source->noise;
    xml_add_text(group, "roots", "%d", noise->roots);
    xml_add_text(group, "seed", "%llu", (unsigned long long)noise->seed);
    xml_add_text(group, "slices", "%d %d", noise->first_slice, noise->last_slice);
    xml_add_text(group, "columns", "%d", source_columns(source));
}

/* A task that is no MAKE_SOURCE has read a file that does not call itself a source. */
static void add_source(xmlNode *group, const struct task *task)
{
    const struct source *source = &task->source;
    const bool is_made = task->kind == MAKE_SOURCE;
    const int slice = source->profile == NOISE ? source->noise.first_slice : source->at[source->direction];
    xml_add_text(group, "version", "6");
    xmlNode *tags = xml_add(group, "Source");
    add_profile(tags, "SourceType",
                is_made ? (const char *[]){SOURCE_TYPES}[source->profile] : "QUIVER_FILE_SOURCE", task);
    if (is_made && source->profile < WALL)
        xml_add_text(tags, "t_srce", "%d %d %d %d", XYZT(source->at));
    else
        xml_add_text(tags, "t_source", "%d", slice);
    if (!is_made)
        xml_add_text(tags, "file_name", "%s", task->file.path);
    if (source->profile == NOISE)
        add_noise(tags, source);
    xml_add_text(group, "j_decay", "%d", source->direction);
    xml_add_text(group, "t_source", "%d", slice);
}

static void add_sink(xmlNode *group, const struct task *task)
{
    xml_add_text(group, "version", "5");
    add_profile(xml_add(group, "Sink"), "SinkType", (const char *[]){SINK_TYPES}[task->source.profile], task);
    xml_add_text(group, "j_decay", "%d", task->source.direction);
}

/* A file may lack SmearedLinks. Its Config_info then tells of the links of its last step: of any smeared
 * source, and of a solve that was Quiver's. */
static void complete_last_step(xmlNode *record)
{
    xmlNode *source = child_of(child_of(record, "PropSource"), "Source"),
            *solver = child_of(child_of(record, "ForwardProp"), "InvertParam"),
            *links = xmlFirstElementChild(child_of(record, "Config_info"));
    xmlChar *solver_type = xmlNodeGetContent(child_of(solver, "invType"));
    xmlNode *step = xmlStrEqual(solver_type, BAD_CAST SOLVER_TYPE) ? solver
                    : !solver && child_of(source, "SmearingParam") ? source
                                                                   : NULL;
    xmlFree(solver_type);
    if (step && links && !child_of(step, "SmearedLinks"))
        add_earlier_smearings(step, links);
}

static void inherit(xmlNode *root, const char *record, const char *name)
{
    xmlNode *older = xml_parse(record);
    complete_last_step(older);
    const xmlNode *group = child_of(older, name);
    if (group)
        xml_add_copy(root, group);
    else
        xml_add(root, name);
    xml_discard(older);
}

char *derived_record(const struct task *task)
{
    static const char *const roots[] = {[SMEAR_LINKS] = "LinkSmear",
                                        [MAKE_SOURCE] = "MakeSource",
                                        [SOLVE] = "Propagator",
                                        [SMEAR_SINK] = "SinkSmear"};
    const struct task *first = task->operand[FIRST];
    xmlNode *root = xml_new_root(roots[task->kind]);
    xml_add_text(root, "version", "1");
    if (task->kind == SMEAR_LINKS) {
        add_link_smearing(xml_add(root, "LinkSmearing"), &task->link_smearing);
        xml_add_document(root, "Config_info", task->operand[LINKS]->record);
    } else if (task->kind == MAKE_SOURCE) {
        add_source(xml_add(root, "PropSource"), task);
    } else if (task->kind == SOLVE) {
        add_solve(xml_add(root, "ForwardProp"), task);
    } else {
        add_sink(xml_add(root, "PropSink"), task);
        inherit(root, first->record, "ForwardProp");
    }
    if (task->kind == SOLVE && first->provenance.stage != SOURCE)
        add_source(xml_add(root, "PropSource"), first);
    else if (first)
        inherit(root, first->record, "PropSource");
    if (task->kind == SMEAR_SINK && !first->config)
        inherit(root, first->record, "Config_info");
    return finished(root);
}

char *source_record(const char *record)
{
    xmlNode *root = xml_new_root("MakeSource"), *older = xml_parse(record);
    xml_add_text(root, "version", "1");
    xml_add_copy(root, child_of(older, "PropSource"));
    xml_add_copy(root, child_of(older, "Config_info"));
    xml_discard(older);
    return finished(root);
}

/* As attributes, since Chroma takes the one element within Config_info for the gauge file's record. */
static void add_measurements(xmlNode *config, const struct field_identity *field)
{
    char plaquette[32];
    snprintf(plaquette, sizeof plaquette, "%.9g", field->plaquette);
    if (field->lattice) {
        char lattice[64];
        snprintf(lattice, sizeof lattice, "%d %d %d %d", XYZT(field->lattice));
        xmlNewProp(config, BAD_CAST "lattice", BAD_CAST lattice);
    }
    xmlNewProp(config, BAD_CAST "plaquette", BAD_CAST plaquette);
    xmlNewProp(config, BAD_CAST "fingerprint", BAD_CAST field->fingerprint);
}

char *whole_record(const struct task *maker)
{
    if (!maker->config)
        return (char *)xmlCharStrdup(maker->record);
    xmlNode *root = xml_parse(maker->record);
    xml_add_document(root, "Config_info", maker->config);
    if (root && maker->origin->identity.fingerprint)
        add_measurements(child_of(root, "Config_info"), &maker->origin->identity);
    return finished(root);
}
