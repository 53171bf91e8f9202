#include "job/tasks/make_gauge.h"

#include "api/results.h"
#include "io/su3_check.h"
#include "job/plan/inputs.h"
#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/tasks/solve/solve_spec.h"
#include "job/workshop/transfers.h"
#include "physics/gauge/starts.h"

static const struct parameter parameters[] = {
    {MEMBER(struct gauge_spec, chain.seed), .use = IN_DIGEST},
    {MEMBER(struct gauge_spec, origin), .use = IN_DIGEST},
    {MEMBER(struct gauge_spec, reunitarise), .use = IN_DIGEST},
    {MEMBER(struct gauge_spec, chain.beta), .use = IN_DIGEST},
    {MEMBER(struct gauge_spec, chain.sweeps), .use = IN_DIGEST},
    {0},
};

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
    return record_text(root);
}

static void bind_gauge(const struct binding *binding, struct task *task)
{
    const enum gauge_origin origin = gauge_spec_of(task)->origin;
    task->may_be_stand_in = origin != GAUGE_FILE && origin != GAUGE_HEATBATH;
    if (task->file.path)
        bind_input(binding, task);
}

static void record_gauge(const struct job *job, struct task *task)
{
    if (!task->record)
        task->record = keep_record(job, gauge_record(gauge_spec_of(task), task->file.path));
    task->identity = identity_of_links(task->record, task->checksum, &job->xml);
    task->origin = task;
}

/* Collective. Only a file gives `averages`. */
static int read_or_generate(struct workshop *w, const struct task *task, struct host_gauge *links,
                            struct gauge_averages *averages)
{
    const struct gauge_spec *spec = gauge_spec_of(task);
    struct domain *domain = &w->context->domain;
    if (spec->origin == GAUGE_FILE)
        load_links(w, task, links, averages);
    if (spec->origin == GAUGE_WEAK_FIELD)
        start_weak_field(links, domain, spec->chain.seed);
    if (spec->origin == GAUGE_DISORDERED)
        start_disordered(links, domain, spec->chain.seed);
    if (spec->origin == GAUGE_HEATBATH) {
        console_print(w->console, "heatbath: %d sweeps at beta %g\n", spec->chain.sweeps, spec->chain.beta);
        heatbath_generate(links, domain, &spec->chain);
    }
    return context_agree(w->context);
}

/* Quarks do not cross an open boundary. An action that says they do would mislead all that follows: a sink or
 * noise could lie beyond it, and correlators would be folded. */
static void require_open_actions(const struct job *job, const struct task *gauge)
{
    for (const struct task *task = gauge + 1; task < end_of_tasks(job) && !begins_field(task); task++) {
        const qv_action *action = task->type->solver ? &solve_spec_of(task)->action : NULL;
        if (action && action->boundary[3] != 0 && !action->open_time)
            status_fail(job->xml.status, BAD_INPUT,
                        "%s has an open boundary in time; give <action> a boundary of \"1 1 1 0\", or "
                        "open-time=\"true\" for openQCD's quarks",
                        gauge->file.path);
    }
}

/* All links but unit ones begin on the host, and cross to the device once. */
static void fill_from_host(struct workshop *w, const struct task *task, struct loan *loan,
                           struct gauge_averages *averages)
{
    struct domain *domain = &w->context->domain;
    struct pool scratch = {.device = &domain->device};
    struct host_gauge links = host_gauge_create(&scratch, domain);
    if (has_result(w) && !read_or_generate(w, task, &links, averages)) {
        if (gauge_spec_of(task)->reunitarise)
            reunitarise_links(&links, domain);
        loan->object->fingerprint = take_fingerprint(&links, domain);
        if (!w->job->is_chroma && is_open_across(&links, 3, &domain->comm))
            require_open_actions(w->job, task);
    }
    if (!context_agree(w->context))
        gauge_upload(&loan->links, &links, domain);
    pool_release(&scratch);
}

static void make_gauge(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct gauge_spec *spec = gauge_spec_of(task);
    struct gauge_averages averages = {0};
    timers_switch(w->timers, task->file.path ? LOADING : GENERATING);
    struct object *object = new_links(w, task);
    struct loan loan = borrow_links(object);
    if (spec->origin == GAUGE_UNIT) {
        gauge_set_unit(&loan.links);
        object->fingerprint = fingerprint_of_unit_links();
    } else {
        fill_from_host(w, task, &loan, &averages);
    }
    if (!context_agree(w->context))
        observe_links(w, &loan, spec->origin == GAUGE_FILE && !spec->reunitarise ? &averages : NULL);
    end_loan_with_changes(&loan);
    if (!has_result(w))
        return;
    const qv_context_info info = info_of_context(w->context);
    if (task == w->job->tasks)
        report_setting(w->report, w->job, &info, &object->facts);
    report_gauge(entry, task->record, "Observables", &object->facts);
    console_print(w->console, "gauge:    %d %d %d %d, plaquette %.12f\n", XYZT(w->job->lattice),
                  object->facts.averages.plaquette);
}

const struct task_type make_gauge_type = {
    .name = "gauge",
    .digest_number = MAKE_GAUGE_TASK,
    .result = LINKS_OBJECT,
    .parameter_bytes = sizeof(struct gauge_spec),
    .parameters = parameters,
    .reads_its_file = true,
    .may_stop_before = true,
    .bind = bind_gauge,
    .record = record_gauge,
    .run = make_gauge,
};
