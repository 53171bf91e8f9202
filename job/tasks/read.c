#include "job/tasks/read.h"

#include "job/plan/doubts.h"
#include "job/plan/inputs.h"
#include "job/plan/parameters.h"
#include "job/plan/records.h"
#include "job/workshop/transfers.h"

static bool takes_source(const struct task *task)
{
    const struct read_spec *spec = task->parameters;
    return spec->takes_source;
}

static const struct parameter parameters[] = {
    {MEMBER(struct read_spec, takes_source), .use = IN_DIGEST, .applies = takes_source},
    {0},
};

static void bind_read(const struct binding *binding, struct task *task)
{
    const enum file_format format = bind_input(binding, task);
    if (takes_source(task) && format != USQCD_FORMAT)
        xml_fail(&binding->job->xml, task->node, "%s is no USQCD propagator file", task->file.path);
}

static void record_read_object(const struct job *job, struct task *task)
{
    if (!task->record)
        task->record = xml_string(&job->xml, "<propagator/>");
    if (takes_source(task))
        task->record = keep_record(job, source_record(task->record));
    task->identity = identity_behind(task->record, &job->xml);
    if (!task->origin)
        task->origin = task;
}

static void warn_of_noise(struct workshop *w, const struct task *task)
{
    const int direction = task->provenance.frame.direction;
    if (direction != 3 && norms_of(w, task, direction))
        return;
    if (is_dry(w))
        return;
    const int count = slices_of_noise(task, w->norms[0], w->job->lattice[direction]);
    if (count)
        xml_log(&w->job->xml, task->node, LOG_WARNING,
                "%d time slices of %s may be noise: they are below the tolerance of its solve, which did not "
                "judge "
                "each slice; solve for it again, or --resume the job that made it",
                count, task->file.path);
}

static struct norm_tags norm_tags_of(const struct task *task)
{
    if (takes_source(task))
        return (struct norm_tags){.name = "source_corr", .direction = 3};
    if (task->continues)
        return (struct norm_tags){.name = "prop_corr", .direction = 3};
    return (struct norm_tags){.group = "Object_correlator", .name = "object_corr", .direction = 3};
}

static void read_object(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct object *object = new_quarks(w, task);
    struct field_header header;
    if (takes_source(task))
        load_source(w, object, &task->file);
    else
        load_propagator(w, object, &task->file, &header);
    measure_norms(w, task, entry, norm_tags_of(task));
    if (!w->context->status.code)
        warn_of_noise(w, task);
}

const struct task_type read_type = {
    .name = "qio_read_named_obj",
    .digest_number = READ_TASK,
    .result = QUARK_OBJECT,
    .parameter_bytes = sizeof(struct read_spec),
    .parameters = parameters,
    .reads_its_file = true,
    .runs_whole_entry = true,
    .may_stop_before = true,
    .bind = bind_read,
    .record = record_read_object,
    .run = read_object,
};
