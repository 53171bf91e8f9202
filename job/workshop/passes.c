#include "job/workshop/passes.h"

#include "api/choices.h"
#include "api/results.h"
#include "job/workshop/task_loop.h"

#include <string.h>

/* The choices of the ranks, the device and the transport are logged if `logs_choices`. Close the context even
 * if this fails. */
static int open_for_pass(struct workshop *w, struct context *context, qv_context_options wanted,
                         bool logs_choices, const struct comm *comm)
{
    const bool is_silent = w->job->is_reviewed;
    memcpy(wanted.lattice, w->job->lattice, sizeof wanted.lattice);
    *context = (struct context){
        .status = {.log = logs_choices && !is_silent ? console_log : NULL, .log_user = w->console}};
    struct context_options options = context_options_of(&wanted, &context->status);
    options.domain.grid.wanted_extent = job_wanted_extent(w->job);
    if (context_open(context, comm->mpi, &options))
        return context->status.code;
    context->status.log = is_silent ? NULL : comm->status->log;
    context->domain.peak_with_multigrid = w->peak_with_multigrid;
    w->context = context;
    w->job->xml.status = &context->status;
    return SUCCESS;
}

static void close_after_pass(struct workshop *w, struct context *context, const struct comm *comm)
{
    w->job->xml.status = comm->status;
    if (context->status.code)
        status_fail(comm->status, context->status.code, "%s", context->status.message);
    context_close(context);
    w->context = NULL;
}

struct needs count_needs(struct workshop w, const qv_context_options *options, bool is_first,
                         struct comm *comm)
{
    struct needs needs = {0};
    struct context context;
    struct timers untimed = {0};
    struct report unwritten = {0};
    qv_context_options dry = *options;
    dry.dry_run = true;
    if (dry.placement == QV_PLACEMENT_LATENCY) /* which takes time, and changes no size */
        dry.placement = QV_PLACEMENT_AUTO;
    w.timers = &untimed;
    w.report = &unwritten;

    if (!open_for_pass(&w, &context, dry, is_first && options->dry_run, comm) && !workshop_run(&w)) {
        needs = (struct needs){.info = info_of_context(&context), .objects = w.storeroom};
        if (is_first)
            console_machine(w.console, &needs.info);
    }
    close_after_pass(&w, &context, comm);
    return needs;
}

int run_pass(struct workshop *w, const qv_context_options *options, struct comm *comm)
{
    struct workshop working = *w;
    struct context context;
    if (!open_for_pass(&working, &context, *options, true, comm)) {
        const struct device *device = &context.domain.device;
        workshop_run(&working);
        if (device_is_gpu(device)) {
            console_device(w->console, &device->counts);
            report_device(w->report, device->name, &device->counts);
        }
    }
    close_after_pass(&working, &context, comm);
    w->verdict = working.verdict;
    return comm->status->code;
}
