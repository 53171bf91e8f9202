#include "job/tasks/noise/hits.h"

#include "io/hdf5/hits_file.h"
#include "job/plan/bind.h"
#include "job/plan/records.h"
#include "job/tasks/make_gauge.h"
#include "job/tasks/solve/batches.h"
#include "job/tasks/solve/set_up.h"
#include "job/tasks/solve/solve_record.h"
#include "job/workshop/transfers.h"
#include "job/xml/xml_memory.h"
#include "lib/fields/algebra.h"

#include <inttypes.h>
#include <limits.h>

static struct estimate_plan *plan_of(const struct task *task)
{
    struct hits_spec *spec = task->parameters;
    return &spec->plan;
}

static const struct parameter parameters[] = {
    SOLVE_PARAMETERS,
    {MEMBER(struct hits_spec, plan.kind), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.seed), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.roots), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.dilution.by_spin), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.dilution.by_colour), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.dilution.by_parity), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.dilution.spacing), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.momenta.max_square), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.momenta.count), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.momenta.listed), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.first_slice), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.last_slice), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.slice_step), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.first_hit), .use = IN_DIGEST},
    {MEMBER(struct hits_spec, plan.hits), .use = IN_DIGEST},
    {0},
};

/* Two elements of one kind and seed share their noise, so an average of them would seem more precise than it
 * is. */
static void warn_of_shared_noise(const struct binding *binding, struct task *task)
{
    const struct xml_input *in = &binding->job->xml;
    const struct estimate_plan *plan = plan_of(task);
    const xmlChar *key =
        BAD_CAST xml_string(in, "hits %d %" PRIu64 " %d", (int)plan->kind, plan->seed, plan->first_slice);
    const xmlChar *mass = BAD_CAST task->label[MASS_LABEL];
    const struct task *earlier = xmlHashLookup2(binding->makers, key, mass);
    if (earlier && earlier->node != task->node)
        xml_log(in, task->node, LOG_WARNING,
                "\"%s\" and \"%s\" have the same noise; to average them, give each its own seed",
                earlier->label[SOURCE_LABEL], task->label[SOURCE_LABEL]);
    else if (!earlier && xmlHashAddEntry2(binding->makers, key, mass, task))
        status_fail(in->status, MACHINE_FAILED, "out of host memory for the job's names");
}

/* Fields of one name in different jobs get different noise. There is only one field of unit links. */
static void bind_hits(const struct binding *binding, struct task *task)
{
    const struct task *field = task->operand[LINKS];
    while (!begins_field(field))
        field = field->operand[LINKS];
    if (gauge_spec_of(field)->origin != GAUGE_UNIT)
        plan_of(task)->seed ^= field->digest >> 1;
    if (plan_of(task)->first_hit == 0 && task->label[CFG_LABEL] == binding->job->tasks->label[CFG_LABEL])
        warn_of_shared_noise(binding, task);
}

static const qv_solver_options *options_of(const struct task *task)
{
    return &solve_spec_of(task)->solver;
}

/* As if for one momentum. */
static double hits_bytes(const struct job *job, const struct task *task)
{
    return (double)sizeof(dcomplex[MESONS]) * job->lattice[3] * plan_of(task)->hits;
}

static void check_stored_hits(struct stored *stored, const struct field_file *file, uint64_t former_inputs,
                              struct domain *domain)
{
    (void)former_inputs;
    struct comm *comm = &domain->comm;
    struct table_stamp stamp = {0};
    if (comm->rank == 0 && hits_file_check(file, &stamp, comm->status))
        status_locate(comm->status, "%s", file->path);
    comm_broadcast(comm, &stamp, sizeof stamp);
    comm_agree(comm);
    stored->inputs = stamp.inputs;
    stored->has_checked_tails = stamp.has_checked_tails;
}

/* Of all batches. */
struct tally {
    struct solve_summary summary; /* its results are those of the latest */
    int batches, least_iterations, most_iterations;
    long long iterations;
    double residual; /* the largest */
};

static void count_batch(struct tally *tally, int columns)
{
    tally->batches++;
    for (const qv_result *result = tally->summary.result; result < tally->summary.result + columns;
         result++) {
        if (result->iterations < tally->least_iterations)
            tally->least_iterations = result->iterations;
        if (result->iterations > tally->most_iterations)
            tally->most_iterations = result->iterations;
        tally->iterations += result->iterations;
        tally->residual = fmax(tally->residual, result->residual);
    }
}

/* The batch has its fields and its count. */
static void estimate_batch(struct workshop *w, struct estimator *estimator, struct batch *batch, int first,
                           struct tally *tally)
{
    const int count = batch->columns.count;
    const struct columns columns = first_columns(count);
    timers_switch(w->timers, SOURCES);
    estimator_make_sources(estimator, &batch->source.quarks, first, count);
    field_zero(&batch->solution.quarks, &columns); /* the solver may be one that takes a guess */
    solve_and_count(w, batch, &tally->summary);
    count_batch(tally, count);
    if (has_result(w) && !w->is_stopping)
        estimator_add_solutions(estimator, &batch->source.quarks, &batch->solution.quarks, first, count);
}

static void estimate(struct workshop *w, const struct task *task, struct estimator *estimator,
                     struct pool *pool, struct tally *tally)
{
    struct context *context = w->context;
    struct solving *s = &w->solving;
    if (prepare_operator(w, task))
        return;
    struct batch batch = {.solve = task};
    batch.source.quarks = field_create(pool, spinor_space(&context->layout), DOUBLE, s->width);
    batch.solution.quarks = field_like(pool, &batch.source.quarks, s->width);
    estimator_create(estimator, pool, plan_of(task), &context->layout, &context->domain);
    if (context_agree(context) || prepare_solver(w, task))
        return;

    /* A dry pass needs only one batch. */
    const int end = is_dry(w) ? s->width : solve_spec_of(task)->streamed_columns;
    w->console->tolerance = options_of(task)->tolerance;
    s->is_streaming = true;
    for (int first = 0; first < end && !context_agree(context) && !w->is_stopping; first += s->width) {
        batch.columns.count = end - first < s->width ? end - first : s->width;
        estimate_batch(w, estimator, &batch, first, tally);
    }
    s->is_streaming = false;
}

static void report_hits(struct workshop *w, const struct task *task, const struct tally *tally,
                        xmlNode *entry)
{
    const struct estimate_plan *plan = plan_of(task);
    const int columns = solve_spec_of(task)->streamed_columns;
    xml_add_text(entry, "first_hit", "%d", plan->first_hit);
    xml_add_text(entry, "hits", "%d", plan->hits);
    xml_add_text(entry, "columns", "%d", columns);
    xml_add_text(entry, "batches", "%d", tally->batches);
    xml_add_reals(entry, "resid", &tally->residual, 1);
    xml_add_text(xml_add(entry, "Relaxation_Iterations"), "ncg_had", "%lld", tally->iterations);
    xmlNode *solver = xml_add(entry, "Solver");
    xml_add_text(solver, "description", "%s", tally->summary.solver);
    xml_add_text(solver, "seconds", "%.6f", tally->summary.seconds);
    xml_add_text(solver, "gflops", "%.3f", gflops_of(&tally->summary));
    console_print(w->console,
                  "hits:     %d to %d, with %d column%s in %d to %d iterations, true residual %.2e, %.3f s\n",
                  plan->first_hit, plan->first_hit + plan->hits - 1, columns, columns == 1 ? "" : "s",
                  tally->least_iterations, tally->most_iterations, tally->residual, tally->summary.seconds);
}

static void add_noise(xmlNode *group, const struct estimate_plan *plan)
{
    const struct dilution *dilution = &plan->dilution;
    xml_add_text(group, "roots", "%d", plan->roots);
    xml_add_text(group, "seed", "%" PRIu64, plan->seed);
    xml_add_text(group, "by_spin", "%s", dilution->by_spin ? "true" : "false");
    xml_add_text(group, "by_colour", "%s", dilution->by_colour ? "true" : "false");
    xml_add_text(group, "by_parity", "%s", dilution->by_parity ? "true" : "false");
    xml_add_text(group, "spacing", "%d %d %d %d", XYZT(dilution->spacing));
}

/* For xmlFree. The task has no object, so a copy stands for its maker. */
static char *record_of(const struct workshop *w, const struct task *task)
{
    struct task maker = *task;
    xmlNode *root = new_record(plan_of(task)->kind == LOOPS ? "Loops" : "OneEndMesons");
    add_solve(xml_add(root, "ForwardProp"), task);
    add_noise(xml_add(root, "Noise"), plan_of(task));
    set_record_on_links(w->job, &maker, root);
    return record_to_write(w, &maker);
}

static void write_hits(struct workshop *w, const struct task *task, const struct estimator *estimator)
{
    timers_switch(w->timers, SAVING);
    char *record = record_of(w, task);
    if (!w->context->status.code &&
        !hits_file_write(estimator, record, &task->file, &w->context->domain.comm))
        console_print(w->console, "wrote:    %s in %s\n", task->file.dataset, task->file.path);
    xmlFree(record);
}

static void run_hits(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct pool pool = {.device = &w->context->domain.device};
    struct estimator estimator = {0};
    struct tally tally = {.least_iterations = INT_MAX};
    estimate(w, task, &estimator, &pool, &tally);
    put_away(w, task);
    if (w->is_stopping)
        stop_now(&w->stop, &w->context->domain.comm);
    if (has_result(w)) {
        report_hits(w, task, &tally, entry);
        write_hits(w, task, &estimator);
    }
    pool_release(&pool);
}

const struct task_type hits_type = {
    .name = "noise_hits",
    .digest_number = HITS_TASK,
    .operands = {[LINKS] = LINKS_OBJECT},
    .parameter_bytes = sizeof(struct hits_spec),
    .parameters = parameters,
    .output_bytes = hits_bytes,
    .check_output = check_stored_hits,
    .has_bare_entry = true,
    .gives_result = true,
    .may_stop_before = true,
    .bind = bind_hits,
    .writes_series = true,
    .solver = options_of,
    .run = run_hits,
};
