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

int load_propagator(struct workshop *w, const struct propagator *propagator, const struct field_file *file,
                    struct field_header *header)
{
    if (!inspect(w, header, file))
        propagator_file_read(propagator, file, header, &w->context->domain);
    field_header_release(header);
    return w->context->status.code;
}

int load_source(struct workshop *w, const struct propagator *source, const struct field_file *file)
{
    struct field_header header;
    if (!inspect(w, &header, file))
        usqcd_source_read(source, file->path, &w->context->domain);
    field_header_release(&header);
    return w->context->status.code;
}

char *record_to_write(const struct workshop *w, const struct task *maker)
{
    char *record = whole_record(maker);
    xml_memory_check(&w->context->status);
    agreed(w->context);
    return record;
}

void write_links(struct workshop *w, const struct object *object, const struct field_file *file,
                 const char *record)
{
    struct domain *domain = &w->context->domain;
    struct pool scratch = {.device = &domain->device};
    struct host_gauge links = host_gauge_create(&scratch, domain);
    if (!gauge_download(&links, &object->gauge->links, domain) && !is_dry(w))
        gauge_file_write(&links, &object->facts.averages, file, record, domain);
    pool_release(&scratch);
}

void write_field(struct workshop *w, const struct field_file *file, const struct task *maker,
                 const struct task *source)
{
    struct domain *domain = &w->context->domain;
    const struct object *object = object_of(w, maker);
    timers_switch(w->timers, SAVING);
    const double began = wall_seconds();
    char *record = record_to_write(w, maker);
    if (!domain->status->code && file->is_propagator)
        propagator_file_write(&object->propagator, source ? &object_of(w, source)->propagator : NULL, file,
                              record, domain);
    else if (!domain->status->code)
        write_links(w, object, file, record);
    xmlFree(record);
    w->stop.write_rate = field_file_bytes(file, w->job->lattice) / (wall_seconds() - began);
    if (!domain->status->code)
        console_print(w->console, "wrote:    %s, read back and checked\n", file->path);
}

void save_solutions(struct workshop *w, const struct task *last)
{
    struct status *status = &w->context->status;
    const struct status cause = *status;
    const bool is_unfinished = w->is_stopping || cause.code == CANCELLED || cause.code == NOT_CONVERGED;
    status_clear(status);
    for (const struct task *task = w->job->tasks; task <= last && !status->code; task++) {
        const struct object *object = task->type->is_costly ? object_of(w, task) : NULL;
        if (!object || !object->pool.blocks || object->is_saved || (task == last && !is_unfinished))
            continue;
        const struct field_file file = saved_solution(w->job, task->digest);
        if (w->context->domain.comm.rank == 0)
            make_saved_work_folder(w->job);
        write_field(w, &file, task, NULL);
    }
    if (status_locate(status, "the job had to stop, and could not save its solutions") &&
        cause.code != CANCELLED)
        status_log(status, LOG_WARNING, "%s", status->message);
    if (!status->code || cause.code != CANCELLED)
        *status = cause;
}
