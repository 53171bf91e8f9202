#include "job/tasks/gauge/gradient_flow.h"

#include "io/hdf5/table_group.h"
#include "job/plan/parameters.h"
#include "job/tasks/smear_links.h"
#include "job/workshop/workshop.h"
#include "job/xml/xml_output.h"
#include "physics/gauge/clovers.h"
#include "physics/gauge/flow_history.h"

static const struct flow_spec *spec_of(const struct task *task)
{
    return task->parameters;
}

static const struct parameter parameters[] = {
    {MEMBER(struct flow_spec, flow.steps), .use = IN_DIGEST},
    {MEMBER(struct flow_spec, flow.step), .use = IN_DIGEST},
    {MEMBER(struct flow_spec, flow.directions), .use = IN_DIGEST},
    {MEMBER(struct flow_spec, flow.moves_others), .use = IN_DIGEST},
    {MEMBER(struct flow_spec, time_direction), .use = IN_DIGEST},
    {0},
};

void require_stable_flow(const struct xml_input *in, const xmlNode *node, double step)
{
    if (step > LONGEST_FLOW_STEP)
        xml_fail(in, node,
                 "a flow step of %g is unstable; it must be at most %g, and is usually 0.01 to 0.05", step,
                 LONGEST_FLOW_STEP);
}

static void record_flowed_links(const struct job *job, struct task *task)
{
    const struct link_smearing smearing = smearing_by_flow(&spec_of(task)->flow);
    set_record_of_smeared_links(job, task, &smearing);
}

static double flow_bytes(const struct job *job, const struct task *task)
{
    (void)job;
    return (spec_of(task)->flow.steps + 1.0) * sizeof(double[FLOW_CURVES]);
}

static void check_stored_flow(struct stored *stored, const struct field_file *file, uint64_t former_inputs,
                              struct domain *domain)
{
    (void)former_inputs;
    struct comm *comm = &domain->comm;
    struct table_stamp stamp = {0};
    if (comm->rank == 0 && table_group_check(file, NAMES(FLOW_CURVE_NAMES), &stamp, comm->status))
        status_locate(comm->status, "%s", file->path);
    comm_broadcast(comm, &stamp, sizeof stamp);
    comm_agree(comm);
    stored->inputs = stamp.inputs;
}

struct observer {
    struct workshop *w;
    const struct flow_spec *spec;
    struct flow_history history;
    double *temporal_energy, *spatial_energy; /* as Chroma splits it */
};

static void take_memory(struct observer *o, struct pool *pool)
{
    o->history.count = o->spec->flow.steps + 1;
    const size_t bytes = o->history.count * sizeof(double);
    for (int n = 0; n < FLOW_CURVES; n++)
        o->history.curve[n] = pool_take(pool, HOST_MEMORY, bytes);
    o->temporal_energy = pool_take(pool, HOST_MEMORY, bytes);
    o->spatial_energy = pool_take(pool, HOST_MEMORY, bytes);
}

static int measure_step(void *user, const struct gauge *links, int step)
{
    struct observer *o = user;
    struct workshop *w = o->w;
    struct clover_averages found;
    device_wait(gauge_device(links), COMPUTE_STREAM); /* for the timers */
    timers_switch(w->timers, MEASURING);
    if (measure_clovers(&found, links, w->job->is_chroma, &w->context->domain))
        return w->context->status.code;
    timers_switch(w->timers, SMEARING);
    if (!isfinite(found.clover_energy))
        return status_fail(&w->context->status, BAD_INPUT, "the flowed links hold NaN or infinity");
    note_flow_step(&o->history, step, step * o->spec->flow.step, &found);
    for (int nu = 1; nu < 4; nu++) {
        double *energy = nu == o->spec->time_direction ? o->temporal_energy : o->spatial_energy;
        for (int mu = 0; mu < nu; mu++)
            energy[step] += found.plane[mu][nu];
    }
    return step < o->spec->flow.steps ? stop_within_task(w) : SUCCESS;
}

static void report_as_chroma(xmlNode *entry, const struct observer *o, const struct task *task)
{
    const int count = o->history.count;
    report_gauge(entry, NULL, "GaugeObservables", &object_of(o->w, task->operand[LINKS])->facts);
    xmlNode *group = xml_add(entry, "wilson_flow_results");
    xml_add_reals(group, "wflow_step", o->history.curve[FLOW_TIME], count);
    xml_add_reals(group, "wflow_gact4i", o->temporal_energy, count);
    xml_add_reals(group, "wflow_gactij", o->spatial_energy, count);
}

static void report_history(xmlNode *entry, const struct flow_history *history)
{
    for (int n = 0; n < FLOW_CURVES; n++)
        xml_add_reals(entry, NAMES(FLOW_CURVE_NAMES)[n], history->curve[n], history->count);
    for (int n = 0; n < FLOW_NUMBERS; n++)
        if (!isnan(history->number[n]))
            xml_add_reals(entry, NAMES(FLOW_NUMBER_NAMES)[n], &history->number[n], 1);
}

static void print_history(struct console *console, const struct flow_history *history)
{
    const double *time = history->curve[FLOW_TIME];
    console_print(console, "flow:     to time %g in steps of %g", time[history->count - 1], time[1]);
    for (int n = CLOVER_T0; n <= CLOVER_W0; n++) {
        if (isnan(history->number[n]))
            console_print(console, ", no %s", NAMES(FLOW_NUMBER_NAMES)[n]);
        else
            console_print(console, ", %s %.5f", NAMES(FLOW_NUMBER_NAMES)[n], history->number[n]);
    }
    console_print(console, ", improved charge %.3f\n", history->number[IMPROVED_CHARGE]);
}

static void write_history(struct workshop *w, const struct task *task, const struct flow_history *history)
{
    struct group_table tables[FLOW_CURVES];
    for (int n = 0; n < FLOW_CURVES; n++)
        tables[n] =
            (struct group_table){.values = history->curve[n], .kind = REAL_TABLE, .shape = {history->count}};
    struct group_note notes[] = {
        [FLOW_NUMBERS] = {.name = "cfg", .text = task->label[CFG_LABEL]},
        {.name = "lattice", .text = xml_string(&w->job->xml, "%d %d %d %d", XYZT(w->job->lattice))},
        {.name = "record_xml", .text = task->operand[LINKS]->record},
        {0}};
    for (int n = 0; n < FLOW_NUMBERS; n++)
        notes[n] = (struct group_note){.name = NAMES(FLOW_NUMBER_NAMES)[n], .number = history->number[n]};
    const struct table_group group = {.names = NAMES(FLOW_CURVE_NAMES), .tables = tables, .notes = notes};
    timers_switch(w->timers, SAVING);
    if (!table_group_write(&group, &task->file, &w->context->domain.comm))
        console_print(w->console, "wrote:    %s, read back and checked\n", task->file.path);
}

static void flow_and_measure(struct observer *o, const struct task *task)
{
    struct workshop *w = o->w;
    const struct flow_watch watch = {.look = measure_step, .user = o};
    struct loan in = borrow_links_of(w, task, true);
    struct loan out = borrow_links(new_links(w, task));
    if (!context_agree(w->context) &&
        !flow_links(&out.links, &in.links, &o->spec->flow, &watch, &w->context->domain)) {
        observe_links(w, &out, NULL);
        if (!context_agree(w->context) && !w->job->is_chroma)
            find_flow_numbers(&o->history, &out.links, &w->context->domain);
    }
    end_loan_with_changes(&out);
    end_loan(&in);
}

static void run_flow(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct pool pool = {.device = &w->context->domain.device};
    struct observer o = {.w = w, .spec = spec_of(task)};
    timers_switch(w->timers, SMEARING);
    take_memory(&o, &pool);
    flow_and_measure(&o, task);
    if (has_result(w)) {
        if (w->job->is_chroma) {
            report_as_chroma(entry, &o, task);
        } else {
            report_history(entry, &o.history);
            print_history(w->console, &o.history);
        }
        report_gauge(entry, NULL, "WilsonFlowGaugeObservables", &object_of(w, task)->facts);
        if (task->file.path && !task->is_stored)
            write_history(w, task, &o.history);
    }
    pool_release(&pool);
}

const struct task_type gradient_flow_type = {
    .name = "WilsonFlow",
    .digest_number = GRADIENT_FLOW_TASK,
    .result = LINKS_OBJECT,
    .operands = {[LINKS] = LINKS_OBJECT},
    .parameter_bytes = sizeof(struct flow_spec),
    .parameters = parameters,
    .output_bytes = flow_bytes,
    .check_output = check_stored_flow,
    .echoes_input = true,
    .is_slow = true,
    .gives_result = true,
    .may_stop_before = true,
    .record = record_flowed_links,
    .run = run_flow,
};
