#include "job/workshop/task_loop.h"

#include "api/results.h"
#include "job/plan/origins.h"
#include "job/setbacks.h"
#include "job/workshop/transfers.h"
#include "job/workshop/verify.h"
#include "job/xml/xml_memory.h"

#include <stdlib.h>

/* An object goes after its last use, whether or not the job erases it. */
static void release_if_spent(struct workshop *w, const struct task *maker, const struct task *user)
{
    if (!maker || !maker->holder || maker->holder->last_user != user)
        return;
    struct object *object = object_of(w, maker);
    if (maker->holder->type->is_costly && object->storeroom)
        w->stop.bytes_to_save -= propagator_bytes(w);
    object_release(object);
}

static void release_operands(struct workshop *w, const struct task *task)
{
    if (task->type->is_costly && !task->is_skipped)
        w->stop.bytes_to_save += propagator_bytes(w);
    for (int n = 0; n < OPERANDS; n++)
        release_if_spent(w, task->operand[n], task);
    release_if_spent(w, task, task);
}

/* Collective. A result that is ready is written first. */
static bool stops_before(struct workshop *w, const struct task *task)
{
    struct comm *comm = &w->context->domain.comm;
    const bool may_stop =
        !is_dry(w) && task != w->job->tasks && task->type->may_stop_before && !task->continues;
    if (!may_stop || comm_all(comm, !stop_is_due(&w->stop)))
        return false;
    return stop_now(&w->stop, comm);
}

/* Whether the task makes something that a user would miss. */
static bool gives_result(const struct task *task)
{
    return !task->is_verified && task->type->gives_result;
}

static void confirm_claims(struct workshop *w, const struct task *task)
{
    if (is_dry(w) || w->job->is_verified)
        return;
    if (writes_file(task))
        claims_confirm(w->claims, task->file.path, &w->context->status);
    if (task->xml_file)
        claims_confirm(w->claims, task->xml_file, &w->context->status);
}

static void identify_gauge(struct workshop *w, const struct task *task)
{
    const struct object *object = object_of(w, task);
    check_field(w->job, task, object->facts.averages.plaquette, object->fingerprint.text);
}

/* Makes the task's object or file, or verifies it, and fills in its entry of the report. */
static void do_task(struct workshop *w, const struct task *task, xmlNode *entry)
{
    if (task->is_verified) {
        verify_task(w, task, entry);
    } else if (task->type->run) {
        if (task->chroma_input && task->type->echoes_input && !task->continues)
            report_gauge(entry, named_links(task)->record, "Observables",
                         &object_of(w, named_links(task))->facts);
        task->type->run(w, task, entry);
    }
    xml_blame(&w->job->xml, task->node);
    if ((begins_field(task) || changes_gauge(task)) && has_result(w))
        identify_gauge(w, task);
}

static void run_task(struct workshop *w, const struct task *task)
{
    confirm_claims(w, task);
    if (context_agree(w->context))
        return;
    xmlNode *entry = report_task(w->report, task);
    do_task(w, task, entry);
    xml_memory_check(&w->context->status);
    if (has_result(w) && gives_result(task)) {
        w->report->has_work = true;
        w->stop.has_progress |= writes_file(task) && !task->is_stored;
    }
    timers_switch(w->timers, SAVING);
    report_end_task(w->report, w->job, task, &w->context->status);
}

static void save_after_failure(struct workshop *w, const struct task *last)
{
    const int code = w->context->status.code;
    if (!is_dry(w) && !w->job->is_verified && code && code != MACHINE_FAILED)
        save_solutions(w, last);
}

/* Leaves the gauge field whose task has failed. A review leaves the failure for the job itself to meet. */
static void leave_field(struct workshop *w, const struct task *failed)
{
    struct status *status = &w->context->status;
    save_after_failure(w, failed);
    if (w->job->is_reviewed)
        status_clear(status);
    else
        set_aside(w->job, failed, status);
    solving_release(&w->solving);
    release_eigenspace(&w->eigenspace);
    for (int n = 0; n < w->job->task_count; n++) /* a later solve may have a head start */
        object_release(&w->objects[n]);
    w->stop.bytes_to_save = propagator_bytes(w);
    if (!w->report->lists_tasks) {
        const qv_context_info info = info_of_context(w->context);
        report_setting(w->report, w->job, &info, NULL);
    }
}

/* Collective. Whether the task that has just run has failed for a fault of its gauge field. */
static bool has_met_setback(struct workshop *w, bool has_run)
{
    const bool has_failed = context_agree(w->context);
    return has_failed && has_run && !is_dry(w) && !w->is_stopping && is_setback(w->job, &w->context->status);
}

/* The report keeps the entries of all skipped tasks, also of those after a failure. */
static void run_tasks(struct workshop *w)
{
    const struct status *status = &w->context->status;
    const struct task *last = w->job->tasks;
    bool has_left_field = false;
    for (const struct task *task = w->job->tasks; task < end_of_tasks(w->job); task++) {
        if (begins_field(task))
            has_left_field = false;
        if (task->is_skipped) {
            report_skipped_task(w->report, w->job, task);
        } else if (!status->code && !has_left_field && !stops_before(w, task)) {
            last = task;
            run_task(w, task);
        }
        if (has_met_setback(w, last == task)) {
            leave_field(w, task);
            has_left_field = true;
        }
        if (!status->code && !has_left_field)
            release_operands(w, task);
    }
    save_after_failure(w, last);
    conclude_verification(w);
}

int workshop_run(struct workshop *w)
{
    const struct job *job = w->job;
    struct domain *domain = &w->context->domain;
    const int *extent = job->lattice;
    w->pool.device = &domain->device;
    w->storeroom = (struct storeroom){
        .layout = &w->context->layout, .quarks = job->quarks, .room = w->way.room_for_objects};
    w->objects = allocate_handle(domain->status, job->task_count * sizeof *w->objects);
    for (int n = 0; n < 2; n++)
        w->norms[n] = pool_take(&w->pool, HOST_MEMORY,
                                (extent[0] + extent[1] + extent[2] + extent[3]) * sizeof(double));
    w->stop.bytes_to_save = propagator_bytes(w); /* of a solve under way */
    if (!context_agree(w->context) && w->objects)
        run_tasks(w);

    solving_release(&w->solving);
    release_eigenspace(&w->eigenspace);
    for (int n = 0; w->objects && n < job->task_count; n++)
        object_release(&w->objects[n]);
    free(w->objects);
    byte_list_release(&w->gathered);
    pool_release(&w->pool);
    return context_agree(w->context);
}
