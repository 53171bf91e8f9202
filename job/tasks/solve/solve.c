#include "job/tasks/solve/solve.h"

#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/report/report_walls.h"
#include "job/tasks/make_source.h"
#include "job/tasks/solve/batches.h"
#include "job/tasks/solve/propagator_audit.h"
#include "job/tasks/solve/solve_record.h"
#include "job/xml/xml_output.h"
#include "physics/contractions/wall_correlators.h"

static bool has_observables(const struct task *task)
{
    return solve_spec_of(task)->wall_report != ONLY_MIDPOINT;
}

static const struct parameter parameters[] = {
    SOLVE_PARAMETERS,
    {MEMBER(struct solve_spec, wall_report), .use = IN_ENTRY, .applies = has_observables},
    {0},
};

static bool solve_uses_links(const struct task *task)
{
    (void)task;
    return true;
}

/* The short dialect solves for whatever a file holds. */
static void fit_to_source(const struct job *job, const struct task *task)
{
    struct solve_spec *spec = solve_spec_of(task);
    const struct provenance *source = &task->operand[FIRST]->provenance;
    if (job->is_chroma) {
        if (source->stage != SEQUENTIAL_SOURCE)
            require_stage(job, task, FIRST, SOURCE);
        spec->solver.slice_direction = source->frame.direction;
        if (spec->is_for_fermion != is_fermion(task->operand[FIRST]))
            xml_fail(&job->xml, task->node, "the source \"%s\" needs the task %s", task->operand_name[FIRST],
                     spec->is_for_fermion ? "PROPAGATOR" : "PROPAGATOR_FERM");
    }
    if (spec->spins != ALL_SPINS && source->source.profile == NOISE)
        xml_fail(&job->xml, task->node, "a noise source must be solved for in all spins");
}

static void record_sequential_propagator(const struct job *job, struct task *task)
{
    xmlNode *root = new_record("SequentialProp");
    add_solve(xml_add(root, "SeqProp"), task);
    for (const char *const *group = NAMES("SeqSourceSinkSmear", "SeqSource", "ForwardProps"); *group; group++)
        inherit_group(root, task->operand[FIRST]->record, *group);
    set_record_on_links(job, task, root);
}

/* To the short dialect, a file is a source like any other. */
static void record_propagator(const struct job *job, struct task *task)
{
    const struct task *source = task->operand[FIRST];
    fit_to_source(job, task);
    if (source->provenance.stage == SEQUENTIAL_SOURCE && (job->is_chroma || !reads_file(source))) {
        record_sequential_propagator(job, task);
        return;
    }
    xmlNode *root = new_record("Propagator");
    add_solve(xml_add(root, "ForwardProp"), task);
    if (source->provenance.stage == SOURCE)
        inherit_group(root, source->record, "PropSource");
    else
        add_file_source(xml_add(root, "PropSource"), source);
    set_record_on_links(job, task, root);
}

static const qv_solver_options *options_of(const struct task *task)
{
    return &solve_spec_of(task)->solver;
}

static void report_observables(struct workshop *w, const struct task *task,
                               const struct wall_correlators *of_walls, xmlNode *group)
{
    if (!context_agree(w->context) && !norms_of(w, task, of_walls->direction) && has_result(w))
        report_wall_observables(group, of_walls, w->norms[0], task->provenance.frame.slice,
                                solve_spec_of(task)->walls.slices);
}

static void solve_and_report(struct workshop *w, const struct task *task, struct wall_correlators *of_walls,
                             xmlNode *entry)
{
    struct solve_summary summary = {.wall_correlators = of_walls};
    const bool is_short = !w->job->is_chroma, is_alone = w->job->solve_count == 1;
    const char *sink = task->label[SINK_LABEL]; /* of a sequential solve */
    if (is_short && !is_alone && !is_dry(w))
        console_print(w->console, "task:     gauge field %s, source %s, mass or kappa %s%s%s\n",
                      task->label[CFG_LABEL], task->label[SOURCE_LABEL], task->label[MASS_LABEL],
                      sink ? ", sink " : "", sink ? sink : "");
    solve_task(w, task, &summary);
    xmlNode *columns = NULL;
    if (summary.seconds > 0 || !w->context->status.code)
        columns = report_solve(entry, has_observables(task) ? "DWF_QuarkProp4" : "QuarkProp4", &summary);
    if (w->is_stopping)
        stop_now(&w->stop, &w->context->domain.comm);
    if (has_result(w))
        console_solve(w->console, &summary);
    if (of_walls && has_observables(task))
        report_observables(w, task, of_walls, columns);
    measure_norms(w, task, entry,
                  (struct norm_tags){.group = "Prop_correlator", .name = "prop_corr", .direction = 3});
    if (of_walls && has_result(w)) {
        if (!has_observables(task))
            report_midpoint(entry, of_walls);
        xml_add_document(entry, "Record_info", task->record); /* which says what may be averaged */
    }

    const int profile = task->provenance.source.profile;
    const bool is_pion = profile == POINT || profile == SHELL || profile == WALL || profile == CORNER_WALL;
    if (has_result(w) && is_short && is_pion && !sink && (is_alone || w->only_prints))
        console_pion(w->console, w->norms[0], w->job->lattice[3], task->provenance.frame.origin[3],
                     task->provenance.boundary[3] != 0);
}

static void solve(struct workshop *w, const struct task *task, xmlNode *entry)
{
    if (!has_walls(task)) {
        solve_and_report(w, task, NULL, entry);
        return;
    }
    const struct solve_spec *spec = solve_spec_of(task);
    struct pool pool = {.device = &w->context->domain.device};
    /* The midpoint alone goes with prop_corr, which is always along t. */
    const int direction = has_observables(task) ? spec->solver.slice_direction : 3;
    struct wall_correlators correlators = wall_correlators_create(
        &pool, &w->context->domain.geometry, direction, spec->wall_report == DWF_OBSERVABLES);
    solve_and_report(w, task, &correlators, entry);
    pool_release(&pool);
}

const struct task_type solve_type = {
    .name = "propagator",
    .digest_number = SOLVE_TASK,
    .result = QUARK_OBJECT,
    .operands = {[LINKS] = LINKS_OBJECT, [FIRST] = QUARK_OBJECT},
    .parameter_bytes = sizeof(struct solve_spec),
    .parameters = parameters,
    .echoes_input = true,
    .is_costly = true,
    .may_stop_before = true,
    .uses_links = solve_uses_links,
    .record = record_propagator,
    .solver = options_of,
    .run = solve,
    .audit = audit_stored_propagators,
};
