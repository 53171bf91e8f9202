#include "job/tasks/tasks.h"

#include "job/plan/doubts.h"
#include "job/plan/origins.h"
#include "job/report/report_spectrum.h"
#include "job/tasks/solve.h"
#include "job/tasks/transfers.h"
#include "job/tasks/verify.h"
#include "job/xml/xml_output.h"
#include "physics/gauge/fingerprint.h"
#include "physics/gauge/starts.h"

qv_context_info context_info(const struct workshop *w)
{
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    qv_context_describe(w->context, &info);
    return info;
}

const struct propagator *new_propagator(const struct workshop *w, const struct task *task)
{
    struct object *object = object_of(w, task);
    object->pool.device = &w->context->domain.device;
    object->propagator = propagator_create(&object->pool, &w->context->domain);
    return &object->propagator;
}

static const struct gauge *links_of(const struct workshop *w, const struct task *task)
{
    return &object_of(w, task->operand[LINKS])->gauge->links;
}

/* `averages` are those that are known already, if any. */
static void observe(struct workshop *w, struct object *object, const struct gauge_averages *averages)
{
    timers_switch(w->timers, MEASURING);
    if (averages)
        object->facts.averages = *averages;
    else
        measure_gauge(&object->facts.averages, &object->gauge->links, &w->context->domain);
    measure_polyakov_loops(object->facts.loops, &object->gauge->links, &w->context->domain);
}

static void fill_gauge(struct workshop *w, const struct task *task, struct object *object)
{
    const struct gauge_spec *spec = &task->gauge;
    struct domain *domain = &w->context->domain;
    struct gauge *links = &object->gauge->links;
    struct gauge_averages averages = {0};
    if (spec->origin == GAUGE_FILE && !is_dry(w) && load_links(w, task, &averages))
        return;
    if (spec->origin == GAUGE_WEAK_FIELD)
        start_weak_field(links, domain, spec->chain.seed);
    if (spec->origin == GAUGE_DISORDERED)
        start_disordered(links, domain, spec->chain.seed);
    if (spec->origin == GAUGE_HEATBATH && !is_dry(w)) {
        console_print(w->console, "heatbath: %d sweeps at beta %g\n", spec->chain.sweeps, spec->chain.beta);
        heatbath_generate(links, domain, &spec->chain);
    }
    if (agreed(w->context))
        return;
    if (spec->reunitarise)
        reunitarise_links(links, domain);
    observe(w, object, spec->origin == GAUGE_FILE && !spec->reunitarise ? &averages : NULL);
}

static void make_gauge(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct object *object = object_of(w, task);
    timers_switch(w->timers, task->file.path ? LOADING : GENERATING);
    if (!qv_gauge_create(w->context, &object->gauge))
        fill_gauge(w, task, object);
    if (!has_result(w))
        return;
    const qv_context_info info = context_info(w);
    if (task == w->job->tasks)
        report_setting(w->report, w->job, &info, &object->facts);
    report_gauge(entry, task->record, "Observables", &object->facts);
    console_print(w->console, "gauge:    %d %d %d %d, plaquette %.12f\n", XYZT(w->job->lattice),
                  object->facts.averages.plaquette);
}

static void identify_gauge(struct workshop *w, const struct task *task)
{
    const struct object *object = object_of(w, task);
    const struct fingerprint fingerprint = take_fingerprint(&object->gauge->links, &w->context->domain);
    check_field(w->job, task, object->facts.averages.plaquette, fingerprint.text);
}

static void make_smeared_links(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct object *object = object_of(w, task);
    timers_switch(w->timers, SMEARING);
    if (task->holder == task && !qv_gauge_create(w->context, &object->gauge) &&
        !smear_links(&object->gauge->links, links_of(w, task), &task->link_smearing, &w->context->domain,
                     &w->context->layout))
        observe(w, object, NULL);
    if (has_result(w) && !isfinite(object->facts.averages.plaquette))
        status_fail(&w->context->status, BAD_INPUT, "the smeared links hold NaN or infinity");
    report_gauge(entry, NULL, "Link_observables", &object->facts);
}

static void measure_plaquette(struct workshop *w, const struct task *task, xmlNode *entry)
{
    report_plaquettes(entry, &object_of(w, task->operand[LINKS])->facts.averages);
}

/* The elements of the report that hold the norms of an object's slices. */
struct norm_tags {
    const char *group, *name; /* there may be no group */
    int direction;
};

/* Leaves them in the workshop too. */
static void measure_norms(struct workshop *w, const struct task *maker, xmlNode *entry, struct norm_tags tags)
{
    struct domain *domain = &w->context->domain;
    const int slices = w->job->lattice[tags.direction];
    double sum = 0;
    timers_switch(w->timers, MEASURING);
    slice_norms(w->norms[0], object_of(w, maker)->propagator.column, SPINOR, tags.direction, domain);
    xml_add_reals(tags.group ? xml_add(entry, tags.group) : entry, tags.name, w->norms[0], slices);
    for (int t = 0; t < slices; t++)
        sum += w->norms[0][t];
    if (!isfinite(sum))
        status_fail(domain->status, BAD_INPUT, "%s holds NaN or infinity",
                    maker->file.path ? maker->file.path : "the result");
}

static void fill_source(struct workshop *w, const struct task *task, xmlNode *entry)
{
    timers_switch(w->timers, SOURCES);
    make_source(new_propagator(w, task), &task->source, links_of(w, task), &w->context->domain,
                &w->context->layout);
    if (has_result(w))
        measure_norms(w, task, entry, (struct norm_tags){"Source_correlator", "source_corr", 3});
}

static void solve(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct solve_summary summary = {0};
    const bool is_short = !w->job->is_chroma, is_alone = w->job->solve_count == 1;
    if (is_short && !is_alone && !is_dry(w))
        console_print(w->console, "task:     gauge field %s, source %s, mass or kappa %s\n",
                      task->label[CFG_LABEL], task->label[SOURCE_LABEL], task->label[MASS_LABEL]);
    solve_task(w, task, &summary);
    if (summary.seconds > 0 || !w->context->status.code)
        report_solve(entry, &summary);
    if (w->is_stopping)
        stop_now(&w->stop, &w->context->domain.comm);
    if (!has_result(w))
        return;
    console_solve(w->console, &summary);
    measure_norms(w, task, entry, (struct norm_tags){"Prop_correlator", "prop_corr", 3});
    if (is_short && (is_alone || w->only_prints) && task->provenance.source.profile >= 0 &&
        task->provenance.source.profile < NOISE)
        console_pion(w->console, w->norms[0], w->job->lattice[3], task->provenance.frame.origin[3],
                     task->provenance.boundary[3] != 0);
}

static void smear_sink(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct domain *domain = &w->context->domain;
    const struct source *sink = &task->source;
    const struct propagator *in = &object_of(w, task->operand[FIRST])->propagator;
    if (!is_dry(w) && task->chroma_input)
        measure_norms(w, task->operand[FIRST], entry,
                      (struct norm_tags){"Forward_prop_correlator", "forward_prop_corr", sink->direction});
    timers_switch(w->timers, SMEARING);
    if (sink->profile == SHELL)
        smear_columns(new_propagator(w, task)->column, in->column, SPINOR, w->width, &sink->smearing,
                      links_of(w, task), domain, &w->context->layout);
    if (sink->profile == WALL)
        propagator_sum_slices(new_propagator(w, task), in, sink->direction, domain);
    if (has_result(w))
        measure_norms(
            w, task, entry,
            (struct norm_tags){"SinkSmearedProp_correlator", "sink_smeared_prop_corr", sink->direction});
}

static void contract(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct domain *domain = &w->context->domain;
    const struct propagator *quarks[2] = {&object_of(w, task->operand[FIRST])->propagator,
                                          &object_of(w, task->operand[SECOND])->propagator};
    struct pool pool = {.device = &domain->device};
    struct spectrum spectrum;
    timers_switch(w->timers, MEASURING);
    measure_spectrum(&spectrum, &pool, &task->spectrum, quarks[0], quarks[1], links_of(w, task), domain,
                     &w->context->layout);
    if (has_result(w)) {
        for (int n = 0; n < 2; n++)
            slice_norms(w->norms[n], quarks[n]->column, SPINOR, task->spectrum.frame.direction, domain);
        report_spectrum(entry, task, &spectrum, w->norms);
        if (task->file.path && !task->is_stored)
            write_spectrum(w, task, &spectrum);
    }
    pool_release(&pool);
}

static void warn_of_noise(struct workshop *w, const struct task *task)
{
    const int direction = task->provenance.frame.direction;
    if (direction != 3)
        slice_norms(w->norms[0], object_of(w, task)->propagator.column, SPINOR, direction,
                    &w->context->domain);
    const int count = slices_of_noise(task, w->norms[0], w->job->lattice[direction]);
    if (count)
        xml_log(&w->job->xml, task->node, LOG_WARNING,
                "%d time slices of %s may be noise: they are below the tolerance of its solve, which did not "
                "judge "
                "each slice; solve for it again, or --resume the job that made it",
                count, task->file.path);
}

static void read_object(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const struct propagator *object = new_propagator(w, task);
    if (!has_result(w) ||
        (task->takes_source ? load_source(w, object, &task->file)
                            : load_propagator(w, object, &task->file, &(struct field_header){0})))
        return;
    measure_norms(w, task, entry,
                  task->takes_source ? (struct norm_tags){.name = "source_corr", .direction = 3}
                  : task->continues  ? (struct norm_tags){.name = "prop_corr", .direction = 3}
                                     : (struct norm_tags){"Object_correlator", "object_corr", 3});
    warn_of_noise(w, task);
}

void do_task(struct workshop *w, const struct task *task, xmlNode *entry)
{
    static void (*const runners[ERASE])(struct workshop *, const struct task *,
                                        xmlNode *) = {[MAKE_GAUGE] = make_gauge,
                                                      [SMEAR_LINKS] = make_smeared_links,
                                                      [PLAQUETTE] = measure_plaquette,
                                                      [MAKE_SOURCE] = fill_source,
                                                      [SOLVE] = solve,
                                                      [SMEAR_SINK] = smear_sink,
                                                      [SPECTRUM] = contract,
                                                      [READ] = read_object,
                                                      [WRITE] = write_object};
    if (task->is_verified) {
        verify_task(w, task, entry);
    } else if (task->kind != ERASE) {
        if (task->chroma_input && task->operand[LINKS] && task->kind != WRITE && task->kind != PLAQUETTE &&
            !task->continues)
            report_gauge(entry, named_links(task)->record, "Observables",
                         &object_of(w, named_links(task))->facts);
        runners[task->kind](w, task, entry);
    }
    xml_blame(&w->job->xml, task->node);
    if (task->kind == MAKE_GAUGE && has_result(w))
        identify_gauge(w, task);
}
