#include "job/tasks/gauge/fix_gauge.h"

#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/tasks/erase.h"
#include "job/workshop/workshop.h"

static const struct gauge_fixing *fixing_of(const struct task *task)
{
    return &((const struct fixing_spec *)task->parameters)->fixing;
}

/* A limit on sweeps changes no result. */
static const struct parameter parameters[] = {
    {MEMBER(struct fixing_spec, fixing.free_direction), .use = IN_DIGEST},
    {MEMBER(struct fixing_spec, fixing.over_relaxation), .use = IN_DIGEST},
    {MEMBER(struct fixing_spec, fixing.scheme), .use = IN_DIGEST},
    {MEMBER(struct fixing_spec, fixing.tolerance), .use = IN_DIGEST},
    {0},
};

static const char *name_of_gauge(const struct gauge_fixing *fixing)
{
    return fixing->free_direction == LANDAU_GAUGE ? "Landau" : "Coulomb";
}

static void bind_fixing(const struct binding *binding, struct task *task)
{
    const struct fixing_spec *spec = task->parameters;
    if (spec->transformation)
        name_unkept_object(binding, task, spec->transformation);
}

static void record_fixed_links(const struct job *job, struct task *task)
{
    const struct gauge_fixing *fixing = fixing_of(task);
    xmlNode *root = new_record("GaugeFix");
    xml_add_text(root, "gauge", "%s", name_of_gauge(fixing));
    xml_add_text(root, "j_decay", "%d", fixing->free_direction);
    if (fixing->over_relaxation != GROWING_OVER_RELAXATION)
        xml_add_reals(root, "OrPara", &fixing->over_relaxation, 1);
    xml_add_reals(root, fixing->scheme == THETA_SCHEME ? "tolerance" : "GFAccu", &fixing->tolerance, 1);
    xml_add_document(root, "Config_info", task->operand[LINKS]->record);
    task->record = keep_record(job, record_text(root));
    task->identity = identity_of_links(task->record, NULL, &job->xml);
    task->origin = task;
}

static int look_for_stop(void *workshop, int sweeps_done)
{
    (void)sweeps_done;
    return stop_within_task(workshop);
}

/* By way of a copy on the host. */
static void take_own_fingerprint(struct workshop *w, const struct loan *loan)
{
    struct domain *domain = &w->context->domain;
    struct pool scratch = {.device = &domain->device};
    struct host_gauge links = host_gauge_create(&scratch, domain);
    if (!context_agree(w->context) && !gauge_download(&links, &loan->links, domain) && !is_dry(w))
        loan->object->fingerprint = take_fingerprint(&links, domain);
    pool_release(&scratch);
}

static void report_fixing(xmlNode *entry, const struct gauge_fixing *fixing,
                          const struct fixing_outcome *outcome)
{
    xmlNode *group = xml_add(entry, "Gauge_fixing_parameters");
    xml_add_reals(group, "GFAccu", &fixing->tolerance, 1);
    xml_add_text(group, "GFMax", "%d", fixing->max_sweeps);
    xml_add_text(group, "iterations", "%d", outcome->sweeps);
    xml_add_reals(group, "theta", &outcome->theta, 1);
    xml_add_reals(group, "trace", &outcome->trace, 1);
}

static void make_fixed_links(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct gauge_fixing *fixing = fixing_of(task);
    const struct fixing_watch watch = {.look = look_for_stop, .user = w};
    struct fixing_outcome outcome = {0};
    timers_switch(w->timers, SMEARING);
    struct loan in = borrow_links_of(w, task, true);
    struct loan out = borrow_links(new_links(w, task));
    if (!context_agree(w->context) &&
        !fix_gauge(&out.links, &outcome, &in.links, fixing, &watch, &w->context->domain)) {
        observe_links(w, &out, NULL);
        take_own_fingerprint(w, &out);
    }
    end_loan_with_changes(&out);
    end_loan(&in);
    if (!has_result(w))
        return;
    report_fixing(entry, fixing, &outcome);
    report_gauge(entry, NULL, "Gfix_observables", &object_of(w, task)->facts);
    console_print(w->console, "fixed:    %s gauge in %d sweeps, theta %.2e, link trace %.12f\n",
                  name_of_gauge(fixing), outcome.sweeps, outcome.theta, outcome.trace);
}

const struct task_type fix_gauge_type = {
    .name = "CoulGauge",
    .digest_number = FIX_GAUGE_TASK,
    .result = LINKS_OBJECT,
    .operands = {[LINKS] = LINKS_OBJECT},
    .parameter_bytes = sizeof(struct fixing_spec),
    .parameters = parameters,
    .echoes_input = true,
    .is_slow = true,
    .gives_result = true,
    .may_stop_before = true,
    .bind = bind_fixing,
    .record = record_fixed_links,
    .run = make_fixed_links,
};
