#include "job/tasks/write.h"

#include "job/plan/bind.h"
#include "job/plan/parameters.h"
#include "job/tasks/profile.h"
#include "job/tasks/read.h"
#include "job/tasks/solve/solve.h"
#include "job/workshop/transfers.h"
#include "job/xml/xml_output.h"

static double format_of(const struct task *task)
{
    return task->file.format;
}

static double precision_of(const struct task *task)
{
    return task->file.precision;
}

static const struct parameter parameters[] = {
    {.derived = format_of, .use = IN_DIGEST},
    {.derived = precision_of, .use = IN_DIGEST},
    {0},
};

/* The task that made or read the source of a propagator, or NULL. */
static struct task *source_of(struct task *propagator)
{
    if (propagator->type == &solve_type)
        return propagator->operand[FIRST];
    const bool is_read_with_source = propagator->type == &read_type && propagator->continues;
    return is_read_with_source ? propagator - 1 : NULL;
}

/* A USQCD file has the source too, which becomes the SECOND operand. */
static void bind_write(const struct binding *binding, struct task *task)
{
    if (task->file.is_propagator && task->file.is_fermion != is_fermion(task->operand[FIRST]))
        xml_fail(&binding->job->xml, task->node, "the object \"%s\" is not of the type that is to be written",
                 task->operand_name[FIRST]);
    if (task->file.format != USQCD_FORMAT)
        return;
    struct task *source = source_of(task->operand[FIRST]);
    task->operand[SECOND] = source;
    if (source)
        source->holder->last_user = task;
    else
        xml_fail(&binding->job->xml, task->node,
                 "only a propagator that the job solves for can be written with its source");
}

static double field_bytes(const struct job *job, const struct task *task)
{
    return field_file_bytes(&task->file, job->lattice);
}

static bool needs_double_precision(struct workshop *w, const struct task *maker)
{
    const int direction = maker->provenance.frame.direction;
    return !norms_of(w, maker, direction) && !is_dry(w) &&
           !fits_single_precision(w->norms[0], direction, w->job->lattice, w->job->quarks);
}

static void write_object(struct workshop *w, const struct task *task, xmlNode *entry)
{
    struct field_file file = task->file;
    const struct task *maker = task->operand[stored_operand(task)];
    if (written_solve(task) && object_of(w, maker)->is_forgiven)
        file.has_checked_tails = false; /* so that --resume judges it */
    if (file.is_propagator && file.precision == SINGLE && needs_double_precision(w, maker)) {
        file.precision = DOUBLE;
        xml_add_text(entry, "precision", "double");
        status_log(&w->context->status, LOG_WARNING,
                   "%s is stored in double precision, since some time slices are beyond the range of single",
                   file.path);
    }
    write_field(w, &file, maker, task->operand[SECOND]);
    object_of(w, maker)->is_saved |= !w->context->status.code && file.precision == DOUBLE;
}

const struct task_type write_type = {
    .name = "qio_write_named_obj",
    .digest_number = WRITE_TASK,
    .operands = {[LINKS] = LINKS_OBJECT, [FIRST] = QUARK_OBJECT},
    .parameters = parameters,
    .stores_operand = true,
    .output_bytes = field_bytes,
    .check_output = check_stored_field,
    .has_bare_entry = true,
    .gives_result = true,
    .bind = bind_write,
    .run = write_object,
};
