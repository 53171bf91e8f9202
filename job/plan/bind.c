#include "job/plan/bind.h"

#include "job/plan/digest.h"
#include "job/plan/doubts.h"
#include "job/plan/origins.h"
#include "job/xml/xml_memory.h"

static const char *describe_need(const struct task_type *type, enum operand n)
{
    if (type->stores_operand)
        return "of the type that is to be written";
    return type->operands[n] == LINKS_OBJECT ? "a gauge field" : "a source or a propagator";
}

static void bind_operands(const struct binding *binding, struct task *task)
{
    const struct xml_input *in = &binding->job->xml;
    for (enum operand n = 0; n < OPERANDS; n++) {
        const char *name = task->operand_name[n];
        if (!name)
            continue;
        const enum object_kind needed = task->type->operands[n];
        struct task *maker = xmlHashLookup(binding->makers, BAD_CAST name);
        task->operand[n] = maker;
        if (!maker)
            xml_fail(in, task->node, "there is no %s \"%s\" at this point",
                     needed == LINKS_OBJECT ? "gauge field" : "object", name);
        else if (maker->type->result != needed)
            xml_fail(in, task->node, "the object \"%s\" is not %s", name, describe_need(task->type, n));
        else
            maker->holder->last_user = task;
    }
}

/* The short dialect's names are its own, and it uses them again. */
static void bind_name(const struct binding *binding, struct task *task)
{
    const struct job *job = binding->job;
    const xmlChar *name = BAD_CAST task->object;
    if (job->is_chroma && !task->is_implied && xmlHashLookup(binding->makers, name))
        xml_fail(&job->xml, task->node, "the object \"%s\" exists already", name);
    if (xmlHashUpdateEntry(binding->makers, name, task, NULL))
        status_fail(job->xml.status, MACHINE_FAILED, "out of host memory for the job's names");
}

void require_stage(const struct job *job, const struct task *task, enum operand n, enum object_stage stage)
{
    static const char *const names[] = {[SOURCE] = "a source",
                                        [PROPAGATOR] = "a propagator whose sink is yet to be smeared",
                                        [SINK_SMEARED] = "a propagator that has been through SINK_SMEAR",
                                        [SEQUENTIAL_PROPAGATOR] = "a sequential propagator"};
    const struct task *maker = task->operand[n];
    if (maker->provenance.stage == stage)
        return;
    if (reads_file(maker))
        xml_fail(&job->xml, task->node, "the record of %s does not describe %s", maker->file.path,
                 names[stage]);
    else
        xml_fail(&job->xml, task->node, "the object \"%s\" is not %s", maker->object, names[stage]);
}

static void describe_object(const struct job *job, struct task *task)
{
    const struct task_type *type = task->type;
    type->record(job, task);
    if (type->result == QUARK_OBJECT)
        task->provenance = provenance_of(task->record, &job->xml);
    if (task->provenance.columns > job_shape(job).columns)
        task->provenance.columns = job_shape(job).columns;
    const struct task *equal = type->equal_maker ? type->equal_maker(task) : NULL;
    task->holder = equal ? equal->holder : task;
    task->holder->last_user = task;
}

static void bind_task(const struct binding *binding, struct task *task)
{
    const struct job *job = binding->job;
    const bool makes_object = task->type->result != NO_OBJECT;
    bind_operands(binding, task);
    if (makes_object)
        bind_name(binding, task);
    if (comm_agree(binding->comm))
        return;
    if (task->type->bind)
        task->type->bind(binding, task);
    set_digests(task, job->lattice);
    task->has_checked_tails = task->file.has_checked_tails = checks_tails(task);
    check_origins(job, task);
    if (makes_object)
        describe_object(job, task);
}

int job_bind(struct job *job, struct comm *comm)
{
    const struct binding binding = {.job = job, .comm = comm, .makers = xmlHashCreate(0)};
    for (struct task *task = job->tasks; task < end_of_tasks(job) && !comm_agree(comm); task++) {
        bind_task(&binding, task);
        xml_memory_check(comm->status);
    }
    xmlHashFree(binding.makers, NULL);
    return comm_agree(comm);
}

void job_describe_again(const struct job *job, struct task *task)
{
    set_digests(task, job->lattice);
    if (task->type->result != NO_OBJECT)
        task->type->record(job, task);
}

/* A file is verified by itself, but an audit needs what the object was made from. */
static bool needs_operands(const struct task *task)
{
    return !task->is_skipped && (!task->is_verified || task->type->audit);
}

void job_settle(struct job *job)
{
    for (int n = job->task_count - 1; n >= 0; n--) {
        struct task *task = &job->tasks[n];
        if (task->continues && task->type->runs_whole_entry) {
            struct task *before = task - 1;
            task->is_skipped = before->is_skipped = task->is_skipped && before->is_skipped;
        }
        if (!needs_operands(task))
            continue;
        for (enum operand i = 0; i < OPERANDS; i++)
            if (task->operand[i])
                task->operand[i]->is_skipped = false;
        if (task->holder)
            task->holder->is_skipped = false;
    }
}
