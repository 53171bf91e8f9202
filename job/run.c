#include "job/run.h"

#include "io/gauge_file.h"
#include "job/check.h"
#include "job/tasks.h"
#include "job/xml_output.h"

/* Finds the lattice, and all that would stop the job. */
static int prepare(struct job *job, struct gauge_header *header, const struct run_options *options,
                   struct comm *comm)
{
    struct gauge_task *gauge = &job->gauge;
    if (gauge->origin == GAUGE_FILE) {
        if (gauge_file_inspect(header, gauge->path, gauge->lattice, comm))
            return xml_blame(&job->xml, gauge->node);
        memcpy(gauge->lattice, header->lattice, sizeof gauge->lattice);
    }
    struct geometry geometry;
    const struct grid_request request = {{XYZT(gauge->lattice)}, .grid = {XYZT(options->grid)}};
    if (grid_divide(&geometry, &request, comm->rank, comm->size, comm->status))
        return xml_blame(&job->xml, gauge->lattice_node);
    return job_check(job, gauge->lattice, options->overwrite, comm);
}

/* One pass through the job in a context of its own. The dry pass says what was chosen, and the real one the
 * rest. */
static int pass(struct workshop *w, bool dry, const struct gauge_header *header,
                const struct run_options *options, struct comm *comm)
{
    const qv_context_options wanted = {sizeof wanted,
                                       {XYZT(w->job->gauge.lattice)},
                                       {XYZT(options->grid)},
                                       options->backend,
                                       dry,
                                       dry ? console_log : NULL,
                                       w->console};
    int code = qv_context_create(comm->mpi, &wanted, &w->context);
    if (!code) {
        qv_context_info info = QV_CONTEXT_INFO_INIT;
        w->context->status.log = comm->status->log;
        w->job->xml.status = &w->context->status;
        code = workshop_run(w, header);
        w->job->xml.status = comm->status;
        qv_context_describe(w->context, &info);
        if (dry && !code)
            console_machine(w->console, &info);
    }
    if (code)
        status_fail(comm->status, code, "%s", qv_message(w->context));
    qv_context_destroy(w->context);
    return code;
}

/* A failure to read the job stands, and the report then says so if it can be written. */
static const char *usable_report_path(const struct job *job, const struct run_options *options,
                                      const struct comm *comm)
{
    const char *path = options->report_path ? options->report_path : job->is_chroma ? "XMLDAT" : NULL;
    struct status own = {0};
    struct comm trial = *comm;
    trial.status = &own;
    if (path && check_report_path(job, path, &trial))
        status_fail(comm->status, own.code, "%s", own.message);
    return own.code || options->dry_run ? NULL : path;
}

int run_job(const struct run_options *options, struct comm *comm, struct console *console,
            struct timers *timers)
{
    struct status *status = comm->status;
    struct job job;
    struct gauge_header header = {0};
    console_print(console, "Quiver %s: %s\n", qv_version(), options->job_path);
    job_read(&job, options->job_path, comm);
    const char *report_path = usable_report_path(&job, options, comm);
    struct workshop dry = {&job, .console = console, .timers = &(struct timers){0}};
    struct workshop real = {&job, .console = console, .timers = timers};
    real.report = report_path && comm->rank == 0 ? report_begin(&job) : NULL;
    if (!status->code && !prepare(&job, &header, options, comm) &&
        !pass(&dry, true, &header, options, comm) && !options->dry_run)
        pass(&real, false, &header, options, comm);

    timers_switch(timers, SAVING);
    if (report_path && comm->rank == 0)
        report_finish(real.report, report_path, timers, real.verdict, status);
    if (!comm_agree(comm) && !options->dry_run) {
        console_timers(console, timers);
        console_print(console, "%sQUIVER: ran successfully\n",
                      job.is_chroma ? "CHROMA: ran successfully\n" : "");
    } else if (!status->code) {
        console_print(console, "QUIVER: dry run, nothing was solved\n");
    }
    xml_discard(real.report);
    gauge_header_release(&header);
    job_release(&job);
    return status->code;
}
