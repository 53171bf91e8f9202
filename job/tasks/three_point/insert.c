#include "job/tasks/three_point/insert.h"

#include "job/plan/parameters.h"
#include "job/tasks/three_point/chroma_outputs.h"
#include "job/workshop/transfers.h"
#include "job/xml/xml_output.h"

#include <string.h>
#include <zlib.h>

/* An entry of the report stands for Chroma's files, so their names are a part of its digest. */
static double checksum_of_name(const struct task *task)
{
    const char *name = insertion_spec_of(task)->name;
    return name ? (double)crc32_z(0, BAD_CAST name, strlen(name)) : 0;
}

static const struct parameter parameters[] = {
    {MEMBER(struct insertion_spec, output), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.momenta.max_square), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.momenta.count), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.momenta.listed), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.momenta.centre), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.source_gamma), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.gammas), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.boundary), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, plan.phases), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, layout.hopping), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, blocks.flavour), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, blocks.counts_from_source), .use = IN_DIGEST},
    {MEMBER(struct insertion_spec, blocks.reverses_time), .use = IN_DIGEST},
    {.derived = checksum_of_name, .use = IN_DIGEST},
    {0},
};

static void bind_insertion(const struct binding *binding, struct task *task)
{
    const struct job *job = binding->job;
    const struct provenance *forward = &task->operand[FIRST]->provenance,
                            *sequential = &task->operand[SECOND]->provenance;
    struct insertion_spec *spec = insertion_spec_of(task);
    require_stage(job, task, FIRST, PROPAGATOR);
    require_stage(job, task, SECOND, SEQUENTIAL_PROPAGATOR);
    if (memcmp(&forward->frame, &sequential->frame, sizeof forward->frame) != 0)
        xml_fail(&job->xml, task->node, "\"%s\" and \"%s\" differ in the place of their sources",
                 task->operand_name[FIRST], task->operand_name[SECOND]);
    if (forward->frame.slice >= job->lattice[forward->frame.direction])
        xml_fail(&job->xml, task->node, "the propagator's record puts its source off the lattice");
    if (spec->output == BAR3PTFN_FILE && spec->decay != forward->frame.direction)
        xml_fail(&job->xml, task->node, "<j_decay> is %d, but that of the source is %d", spec->decay,
                 forward->frame.direction);
    if (spec->output == BAR3PTFN_FILE && forward->has_walls && spec->number == 0)
        xml_log(
            &job->xml, task->node, LOG_WARNING,
            "as in Chroma, the point-split currents are Wilson's, which domain-wall quarks do not conserve");
    spec->plan.frame = forward->frame;
    if (spec->is_about_sink)
        memcpy(spec->plan.momenta.centre, sequential->hadron.momentum, sizeof spec->plan.momenta.centre);
    if (spec->output != OWN_FILE)
        check_chroma_files(binding, task);
}

static bool insertion_uses_links(const struct task *task)
{
    return has_links(&insertion_spec_of(task)->plan);
}

/* The momenta up to a square fill about a ball. */
static double insertion_bytes(const struct job *job, const struct task *task)
{
    const struct insertion_spec *spec = insertion_spec_of(task);
    const struct momentum_set *set = &spec->plan.momenta;
    const double momenta = set->count ? set->count : 1 + 4 * M_PI / 3 * pow(set->max_square, 1.5);
    const int channels = 4 + GAMMAS * (spec->layout.has_one_link ? PATHS : 1);
    return (double)sizeof(dcomplex) * channels * momenta * job->lattice[3];
}

static void check_stored_insertions(struct stored *stored, const struct field_file *file,
                                    uint64_t former_inputs, struct domain *domain)
{
    (void)former_inputs;
    struct comm *comm = &domain->comm;
    struct table_stamp stamp = {0};
    if (comm->rank == 0 && three_point_file_check(file, &stamp, comm->status))
        status_locate(comm->status, "%s", file->path);
    comm_broadcast(comm, &stamp, sizeof stamp);
    comm_agree(comm);
    stored->inputs = stamp.inputs;
    stored->has_checked_tails = stamp.has_checked_tails;
}

static void write_own_file(struct workshop *w, const struct task *task, const struct insertions *insertions)
{
    char *records[2] = {record_to_write(w, task->operand[FIRST]), record_to_write(w, task->operand[SECOND])};
    if (!w->context->status.code &&
        !three_point_file_write(insertions, &insertion_spec_of(task)->layout, (const char *const *)records,
                                &task->file, &w->context->domain.comm))
        console_print(w->console, "wrote:    %s in %s\n", task->file.dataset, task->file.path);
    xmlFree(records[0]);
    xmlFree(records[1]);
}

static void measure(struct workshop *w, const struct task *task, struct insertions *insertions,
                    struct pool *pool)
{
    struct loan links = borrow_links_of(w, task, insertion_uses_links(task));
    struct loan forward = borrow_quarks(object_of(w, task->operand[FIRST]), ALL_COLUMNS);
    struct loan sequential = borrow_quarks(object_of(w, task->operand[SECOND]), ALL_COLUMNS);
    if (!context_agree(w->context))
        measure_insertions(insertions, pool, &insertion_spec_of(task)->plan, &sequential.quarks,
                           &forward.quarks, &links.links, &w->context->domain);
    end_loan(&sequential);
    end_loan(&forward);
    end_loan(&links);
}

static void insert(struct workshop *w, const struct task *task, xmlNode *entry)
{
    const bool has_own_file = insertion_spec_of(task)->output == OWN_FILE;
    struct pool pool = {.device = &w->context->domain.device};
    struct insertions insertions = {0};
    timers_switch(w->timers, MEASURING);
    if (has_own_file)
        xml_add_text(entry, "group", "%s", task->file.dataset);
    else
        report_chroma_insertion(w, task, entry);
    measure(w, task, &insertions, &pool);
    timers_switch(w->timers, SAVING);
    const bool writes = has_result(w) && !task->is_stored;
    if (writes && has_own_file)
        write_own_file(w, task, &insertions);
    else if (writes)
        write_chroma_files(w, task, &insertions);
    pool_release(&pool);
}

const struct task_type insert_type = {
    .name = "three_point",
    .digest_number = INSERT_TASK,
    .operands = {[LINKS] = LINKS_OBJECT, [FIRST] = QUARK_OBJECT, [SECOND] = QUARK_OBJECT},
    .parameter_bytes = sizeof(struct insertion_spec),
    .parameters = parameters,
    .output_bytes = insertion_bytes,
    .check_output = check_stored_insertions,
    .lacks_side_file = lacks_chroma_file,
    .echoes_input = true,
    .runs_whole_entry = true,
    .gives_result = true,
    .bind = bind_insertion,
    .uses_links = insertion_uses_links,
    .run = insert,
};
