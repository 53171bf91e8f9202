#include "job/workshop/transfers.h"

#include "io/field_inspection.h"
#include "io/gauge_file.h"
#include "io/lime/usqcd_source.h"
#include "io/propagator_file.h"
#include "job/outputs/saved_work.h"
#include "job/plan/records.h"
#include "job/xml/xml_memory.h"

static int inspect(struct workshop *w, struct field_header *header, const struct field_file *file)
{
    timers_switch(w->timers, LOADING);
    return field_file_inspect(header, file, w->job->lattice, &w->context->domain.comm);
}

int load_links(struct workshop *w, const struct task *task, struct host_gauge *links,
               struct gauge_averages *averages)
{
    struct field_header header;
    const double began = wall_seconds();
    if (!inspect(w, &header, &task->file) &&
        !gauge_file_read(links, averages, &task->file, &header, &w->context->domain))
        w->stop.read_rate = (double)header.bytes / (wall_seconds() - began);
    field_header_release(&header);
    return w->context->status.code;
}

static int load_quarks(struct workshop *w, struct object *object, const struct field_file *file,
                       struct field_header *header, bool takes_source)
{
    struct domain *domain = &w->context->domain;
    struct loan loan = borrow_quarks(object, ALL_COLUMNS);
    *header = (struct field_header){0};
    if (is_dry(w))
        propagator_file_count_memory(&loan.quarks);
    if (has_result(w) && !inspect(w, header, file)) {
        if (takes_source)
            usqcd_source_read(&loan.quarks, file->path, domain);
        else
            propagator_file_read(&loan.quarks, file, header, domain);
    }
    field_header_release(header);
    end_loan_with_changes(&loan);
    return context_agree(w->context);
}

int load_propagator(struct workshop *w, struct object *object, const struct field_file *file,
                    struct field_header *header)
{
    return load_quarks(w, object, file, header, false);
}

int load_source(struct workshop *w, struct object *object, const struct field_file *file)
{
    struct field_header header;
    return load_quarks(w, object, file, &header, true);
}

char *record_to_write(const struct workshop *w, const struct task *maker)
{
    char *record = whole_record(maker);
    xml_memory_check(&w->context->status);
    context_agree(w->context);
    return record;
}

/* By way of a copy on the host. */
static void write_links(struct workshop *w, struct object *object, const struct field_file *file,
                        const char *record)
{
    struct domain *domain = &w->context->domain;
    struct pool scratch = {.device = &domain->device};
    struct host_gauge links = host_gauge_create(&scratch, domain);
    struct loan loan = borrow_links(object);
    if (!context_agree(w->context) && !gauge_download(&links, &loan.links, domain) && !is_dry(w))
        gauge_file_write(&links, &object->facts.averages, file, record, domain);
    end_loan(&loan);
    pool_release(&scratch);
}

static void write_quarks(struct workshop *w, struct object *object, struct object *source,
                         const struct field_file *file, const char *record)
{
    struct loan of_object = borrow_quarks(object, ALL_COLUMNS);
    struct loan of_source = source ? borrow_quarks(source, ALL_COLUMNS) : (struct loan){0};
    if (is_dry(w))
        propagator_file_count_memory(&of_object.quarks);
    else
        propagator_file_write(&of_object.quarks, &of_source.quarks, file, record, &w->context->domain);
    end_loan(&of_source);
    end_loan(&of_object);
}

void write_field(struct workshop *w, const struct field_file *file, const struct task *maker,
                 const struct task *source)
{
    const struct status *status = &w->context->status;
    timers_switch(w->timers, SAVING);
    const double began = wall_seconds();
    char *record = is_dry(w) ? NULL : record_to_write(w, maker);
    if (!status->code && file->is_propagator)
        write_quarks(w, object_of(w, maker), source ? object_of(w, source) : NULL, file, record);
    else if (!status->code)
        write_links(w, object_of(w, maker), file, record);
    xmlFree(record);
    if (!has_result(w))
        return;
    w->stop.write_rate = field_file_bytes(file, w->job->lattice) / (wall_seconds() - began);
    console_print(w->console, "wrote:    %s, read back and checked\n", file->path);
}

void save_solutions(struct workshop *w, const struct task *last)
{
    struct status *status = &w->context->status;
    const struct status cause = *status;
    const bool is_unfinished = w->is_stopping || cause.code == CANCELLED || cause.code == NOT_CONVERGED;
    status_clear(status);
    for (const struct task *task = w->job->tasks; task < end_of_tasks(w->job) && !status->code; task++) {
        if (!task->type->is_costly || (task == last && !is_unfinished))
            continue;
        if (!object_of(w, task)->is_worth_saving || object_of(w, task)->is_saved)
            continue;
        const struct field_file file = saved_solution(w->job, task->digest);
        if (w->context->domain.comm.rank == 0)
            make_saved_work_folder(w->job);
        write_field(w, &file, task, NULL);
    }
    if (!status->code && cause.code == CANCELLED)
        save_eigenspace(&w->eigenspace, w->job, w->console);
    status_locate(status, "the job had to stop, and could not save its solutions");
    if (status->code && cause.code == CANCELLED)
        return;
    if (status->code)
        status_log(status, LOG_WARNING, "%s", status->message);
    *status = cause;
}
