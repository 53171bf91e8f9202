#include "job/tasks/spectrum.h"

#include "io/hdf5/spectrum_file.h"
#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/report/report_spectrum.h"
#include "job/tasks/averages.h"
#include "job/workshop/transfers.h"
#include "job/xml/xml_output.h"

#include <string.h>

static struct spectrum_plan *plan_of(const struct task *task)
{
    return task->parameters;
}

static bool averages_partly(const struct task *task)
{
    return has_partial_average(plan_of(task));
}

static bool lists_momenta(const struct task *task)
{
    return plan_of(task)->momenta.count > 0;
}

static bool has_own_antiquark(const struct task *task)
{
    return plan_of(task)->has_own_antiquark;
}

static bool has_centre(const struct task *task)
{
    const int *centre = plan_of(task)->momenta.centre;
    return centre[0] || centre[1] || centre[2];
}

static bool has_link_factors(const struct task *task)
{
    return plan_of(task)->has_link_factors;
}

#define FORMER_AVERAGE "averages unequal momenta"
#define FORMER_CURRENTS "has point-split currents without the action's boundary signs and phases"

static const struct parameter parameters[] = {
    {MEMBER(struct spectrum_plan, symmetry.family), .use = IN_DIGEST, .applies = averages_partly,
     .former_fault = FORMER_AVERAGE},
    {MEMBER(struct spectrum_plan, symmetry.keeps_sign), .use = IN_DIGEST, .applies = averages_partly,
     .former_fault = FORMER_AVERAGE},
    {MEMBER(struct spectrum_plan, mesons), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, currents), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, baryons), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, time_reversal), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, momenta.max_square), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, average_momenta), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, frame.origin), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, frame.direction), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, boundary), .use = IN_DIGEST},
    {MEMBER(struct spectrum_plan, momenta.count), .use = IN_DIGEST, .applies = lists_momenta},
    {MEMBER(struct spectrum_plan, momenta.listed), .use = IN_DIGEST, .applies = lists_momenta},
    {MEMBER(struct spectrum_plan, has_own_antiquark), .use = IN_DIGEST, .applies = has_own_antiquark},
    {MEMBER(struct spectrum_plan, momenta.centre), .use = IN_DIGEST, .applies = has_centre},
    {MEMBER(struct spectrum_plan, has_link_factors), .use = IN_DIGEST, .applies = has_link_factors,
     .former_fault = FORMER_CURRENTS},
    {0},
};

/* What two propagators differ in that keeps them from being contracted, or NULL. */
static const char *difference_between(const struct provenance *a, const struct provenance *b,
                                      bool for_baryons, bool as_in_chroma)
{
    if (a->frame.direction != b->frame.direction || a->frame.slice != b->frame.slice)
        return "slice of their sources";
    if (a->source.type != b->source.type)
        return "type of their sources";
    if (a->sink.type != b->sink.type)
        return "type of their sinks";
    if (for_baryons && memcmp(a->boundary, b->boundary, sizeof a->boundary) != 0)
        return "boundary";
    for (int mu = 0; mu < 4 && !as_in_chroma; mu++)
        if (a->boundary[mu] * b->boundary[mu] < 0)
            return "boundary";
    return NULL;
}

static void check_ends_of_spinors(const struct job *job, const struct task *task)
{
    const struct provenance *a = &task->operand[FIRST]->provenance;
    const int source = a->source.profile;
    if (source == NOISE)
        xml_fail(&job->xml, task->node,
                 "a spectrum needs a point, shell or wall source; for mesons from noise, use <one-end>");
    if ((source != POINT && source != SHELL && source != WALL) || a->sink.profile == FOREIGN_PROFILE)
        xml_fail(&job->xml, task->node,
                 "a spectrum needs point, shell or wall sources and sinks, not %s and %s", a->source.type,
                 a->sink.type);
}

static bool has_momenta(const struct momentum_set *set)
{
    bool has = set->max_square > 0;
    for (int n = 0; n < 3 * set->count; n++)
        has |= set->listed[n] != 0;
    return has;
}

/* A meson's sign belongs at its source too. It is 1 on a point and on all sites of a corner wall, but a wall
 * or noise has sites of both signs for all but the pion. */
static void fit_to_staggered_ends(const struct job *job, const struct task *task)
{
    const struct provenance *a = &task->operand[FIRST]->provenance, *b = &task->operand[SECOND]->provenance;
    const int source = a->source.profile;
    plan_of(task)->has_only_pion = source == WALL || source == NOISE;
    if (source != POINT && source != WALL && source != CORNER_WALL && !a->has_noise_on_one_slice)
        xml_fail(
            &job->xml, task->node,
            "a spectrum of staggered quarks needs a point, a wall, a corner wall or noise on one slice as "
            "its source");
    if (a->noise != b->noise || memcmp(a->frame.origin, b->frame.origin, sizeof a->frame.origin) != 0)
        xml_fail(&job->xml, task->node, "the two propagators differ in the %s of their sources",
                 source == NOISE ? "noise" : "place");
    if (source == NOISE && has_momenta(&plan_of(task)->momenta))
        xml_fail(&job->xml, task->node, "noise gives only a pion at rest; for momenta, take a point source");
}

static void check_propagators(const struct job *job, const struct task *task)
{
    require_stage(job, task, FIRST, SINK_SMEARED);
    require_stage(job, task, SECOND, SINK_SMEARED);
    const struct provenance *a = &task->operand[FIRST]->provenance, *b = &task->operand[SECOND]->provenance;
    const char *difference = difference_between(a, b, plan_of(task)->baryons, job->is_chroma);
    if (difference)
        xml_fail(&job->xml, task->node, "the two propagators differ in the %s", difference);
    if (job->quarks == OF_SPINORS)
        check_ends_of_spinors(job, task);
    else
        fit_to_staggered_ends(job, task);
    if (a->frame.slice >= job->lattice[a->frame.direction])
        xml_fail(&job->xml, task->node, "the propagator's record puts its source off the lattice");
}

/* A stored propagator serves as its own antiquark, which a job that solves would make apart. */
static void warn_of_equal_ends(const struct job *job, const struct task *task)
{
    const struct provenance *a = &task->operand[FIRST]->provenance, *b = &task->operand[SECOND]->provenance;
    const bool shares_source = !is_isotropic(&a->source) && lean_alike(&a->source, &b->source);
    const bool shares_sink = !is_isotropic(&a->sink) && lean_alike(&a->sink, &b->sink);
    if (!job->is_chroma && plan_of(task)->mesons && (shares_source || shares_sink))
        xml_log(
            &job->xml, task->node, LOG_WARNING,
            "the antiquark's propagator has the quark's own boost, momentum or displacement, so these cancel "
            "in the mesons");
}

static bool is_extended(const struct ending *ending)
{
    return ending->profile != POINT || ending->uses_links;
}

/* For the short dialect. A Chroma job gets what Chroma gives. */
static void check_boundary(const struct job *job, const struct task *task)
{
    const struct provenance *a = &task->operand[FIRST]->provenance, *b = &task->operand[SECOND]->provenance;
    const struct spectrum_plan *plan = plan_of(task);
    const int time = a->frame.direction;
    if (plan->baryons && plan->time_reversal && (a->phases[time] != 0 || b->phases[time] != 0))
        xml_fail(&job->xml, task->node,
                 "with a phase in time, a baryon's mirror image has another phase, so time-reversal cannot "
                 "average them");
    bool is_antiperiodic = false;
    for (int mu = 0; mu < 4; mu++)
        is_antiperiodic |= mu != time && a->boundary[mu] < 0;
    if (is_antiperiodic && (plan->baryons || is_extended(&a->source) || is_extended(&a->sink)))
        xml_log(&job->xml, task->node, LOG_WARNING,
                "with an antiperiodic boundary in space, baryons, shells and walls depend on how far the "
                "source is from it; "
                "a boundary of 1 with a phase of 1 gives the same quarks without that");
}

/* A boundary that a record does not state is periodic. */
static void plan_link_factors(struct spectrum_plan *plan, const struct task *task)
{
    for (int n = 0; n < 2; n++) {
        const struct provenance *quark = &task->operand[n ? SECOND : FIRST]->provenance;
        struct link_factors *factors = &plan->link_factors[n];
        for (int mu = 0; mu < 4; mu++) {
            factors->boundary[mu] = quark->boundary[mu] || quark->is_cut[mu] ? quark->boundary[mu] : 1;
            factors->phases[mu] = quark->phases[mu];
            plan->has_link_factors |= factors->boundary[mu] != 1 || factors->phases[mu] != 0;
        }
    }
}

static void bind_spectrum(const struct binding *binding, struct task *task)
{
    const struct provenance *quark = &task->operand[FIRST]->provenance;
    struct spectrum_plan *plan = plan_of(task);
    check_propagators(binding->job, task);
    warn_of_equal_ends(binding->job, task);
    if (!binding->job->is_chroma)
        check_boundary(binding->job, task);
    plan->frame = quark->frame;
    plan->boundary = quark->boundary[quark->frame.direction];
    plan->currents &= quark->sink.profile == POINT && (binding->job->is_chroma || !quark->sink.uses_links);
    if (plan->currents && (quark->has_walls || task->operand[SECOND]->provenance.has_walls))
        xml_fail(&binding->job->xml, task->node,
                 "the currents are Wilson's point-split ones, which domain-wall quarks do not conserve; set "
                 "%s to false",
                 binding->job->is_chroma ? "<CurrentP>" : "currents");
    if (plan->currents && !binding->job->is_chroma)
        plan_link_factors(plan, task);
    if (plan->average_momenta && (plan->momenta.max_square || lists_momenta(task)))
        plan_averages(binding->job, task, plan);
}

static bool spectrum_uses_links(const struct task *task)
{
    return plan_of(task)->currents;
}

static double spectrum_bytes(const struct job *job, const struct task *task)
{
    (void)task;
    return 1024.0 * job->lattice[3];
}

static void check_stored_spectrum(struct stored *stored, const struct field_file *file,
                                  uint64_t former_inputs, struct domain *domain)
{
    (void)former_inputs;
    struct comm *comm = &domain->comm;
    struct stored_spectrum spectrum = {0};
    if (comm->rank == 0 && spectrum_file_check(file, &spectrum, comm->status))
        status_locate(comm->status, "%s", file->path);
    comm_broadcast(comm, &spectrum, sizeof spectrum);
    comm_agree(comm);
    stored->inputs = spectrum.inputs;
    stored->has_checked_tails = spectrum.has_checked_tails;
    stored->pion_fall = spectrum.pion_fall;
}

static void write_spectrum(struct workshop *w, const struct task *task, const struct spectrum *spectrum)
{
    timers_switch(w->timers, SAVING);
    char *records[2] = {record_to_write(w, task->operand[FIRST]), record_to_write(w, task->operand[SECOND])};
    if (!w->context->status.code &&
        !spectrum_file_write(spectrum, (const char *const *)records, &task->file, &w->context->domain.comm))
        console_print(w->console, "wrote:    %s in %s\n", task->file.dataset, task->file.path);
    xmlFree(records[0]);
    xmlFree(records[1]);
}

/* Also leaves the norms of both propagators' slices in the workshop, if the report wants them. */
static void measure(struct workshop *w, const struct task *task, struct spectrum *spectrum, struct pool *pool)
{
    struct domain *domain = &w->context->domain;
    const struct spectrum_plan *plan = plan_of(task);
    struct object *first = object_of(w, task->operand[FIRST]), *second = object_of(w, task->operand[SECOND]);
    struct loan links = borrow_links_of(w, task, plan->currents);
    struct loan of_first = borrow_quarks(first, ALL_COLUMNS);
    struct loan of_second = second == first ? (struct loan){0} : borrow_quarks(second, ALL_COLUMNS);
    const struct field *quarks[2] = {&of_first.quarks,
                                     second == first ? &of_first.quarks : &of_second.quarks};

    measure_spectrum(spectrum, pool, plan, quarks[0], quarks[1], &links.links, domain);
    for (int n = 0; n < 2 && !task->omits_correlators; n++)
        slice_norms(w->norms[n], quarks[n], plan->frame.direction, domain);
    end_loan(&of_second);
    end_loan(&of_first);
    end_loan(&links);
}

static void contract(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct pool pool = {.device = &w->context->domain.device};
    struct spectrum spectrum;
    timers_switch(w->timers, MEASURING);
    measure(w, task, &spectrum, &pool);
    if (has_result(w)) {
        if (task->omits_correlators)
            xml_add_text(entry, "group", "%s", task->file.dataset);
        else
            report_spectrum(entry, task, w->job->quarks, &spectrum, w->norms);
        if (task->file.path && !task->is_stored)
            write_spectrum(w, task, &spectrum);
    }
    pool_release(&pool);
}

const struct task_type spectrum_type = {
    .name = "hadspec",
    .digest_number = SPECTRUM_TASK,
    .operands = {[LINKS] = LINKS_OBJECT, [FIRST] = QUARK_OBJECT, [SECOND] = QUARK_OBJECT},
    .parameter_bytes = sizeof(struct spectrum_plan),
    .parameters = parameters,
    .output_bytes = spectrum_bytes,
    .check_output = check_stored_spectrum,
    .echoes_input = true,
    .has_currents = true,
    .gives_result = true,
    .may_stop_before = true,
    .advice_if_lost = "the spectrum would be lost; give <spectrum> a file, or write a report with -o",
    .bind = bind_spectrum,
    .uses_links = spectrum_uses_links,
    .run = contract,
};
