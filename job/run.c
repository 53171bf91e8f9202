#include "job/run.h"

#include "job/bind.h"
#include "job/files.h"
#include "job/resume.h"
#include "job/saved_work.h"
#include "job/space.h"
#include "job/verify.h"
#include "job/xml_memory.h"

#include <unistd.h>

/* Finds all that would stop the job. */
static int prepare(struct job *job, const struct run_options *options, struct comm *comm)
{
    struct geometry geometry;
    const qv_context_options *wanted = &options->context;
    const struct grid_request request = {{XYZT(job->lattice)}, .grid = {XYZT(wanted->grid)}};
    if (check_files(job,
                    options->verify      ? WRITE_NOTHING
                    : options->resume    ? KEEP_EXISTING
                    : options->overwrite ? REPLACE_EXISTING
                                         : REFUSE_EXISTING,
                    comm) ||
        job_bind(job, comm))
        return comm->status->code;
    job->saved_work = saved_work_folder(job);
    grid_divide(&geometry, &request, 0, wanted->planned_ranks ? wanted->planned_ranks : comm->size,
                comm->status);
    xml_blame(&job->xml, job->lattice_node);
    return comm_agree(comm);
}

static void resume(struct workshop *w, const struct run_options *options, const char *report_path,
                   struct comm *comm)
{
    struct job *job = w->job;
    struct journal *journal = &w->report->earlier;
    timers_switch(w->timers, LOADING);
    if (report_path && comm->rank == 0) {
        journal_read(journal, report_path, comm->status);
        journal_read(journal, journal_path(job), comm->status);
    }
    if (plan_resumption(job, report_path ? journal : NULL, options->overwrite, comm))
        return;
    job_settle(job);
    int left = 0;
    for (const struct task *task = job->tasks; task < job->tasks + job->task_count; task++) {
        left += task->kind == SOLVE && !task->is_skipped;
        if (writes_file(task) && !task->is_stored && comm->rank == 0 && !options->context.dry_run)
            remove_stale_temporaries(task->file.path, NULL);
    }
    console_print(w->console, "resume:   %d of %d solves need no more work\n", job->solve_count - left,
                  job->solve_count);
    timers_switch(w->timers, STARTING);
}

/* Chooses the tasks that run, and checks that their outputs will fit. */
static int select_tasks(struct workshop *w, const struct run_options *options, const char *report_path,
                        struct comm *comm)
{
    if (options->resume)
        resume(w, options, report_path, comm);
    else if (!options->verify || !plan_verification(w->job))
        job_settle(w->job);
    if (!comm_agree(comm) && check_space(w->job, !options->context.dry_run, comm) &&
        options->context.dry_run) {
        status_log(comm->status, LOG_WARNING, "%s",
                   comm->status->message); /* it may plan for another machine */
        status_clear(comm->status);
    }
    return comm->status->code;
}

/* Rank 0 removes what would pass for this run's work, if that were killed. */
static void clear_the_way(const struct workshop *w, const struct run_options *options)
{
    const struct staged_file *report = &w->report->staged;
    if (report->temporary[0] && options->resume)
        remove_stale_temporaries(report->path, report->temporary);
    else if (report->temporary[0])
        unlink(report->path);
    sweep_saved_work(w->job, true);
    if (!options->resume && !access(w->job->saved_work, F_OK))
        status_log(w->job->xml.status, LOG_WARNING, "the job starts anew; --resume would use the work in %s",
                   w->job->saved_work);
}

/* What the passes through a job share. */
struct plan {
    const struct run_options *options;
    struct comm *comm;
    qv_context_info info; /* after the latest pass; its strings are gone */
};

/* One pass through the job, in a context of its own. The first is dry, and prints what was chosen. */
static int pass(struct workshop w, struct plan *plan, bool dry, qv_verdict *verdict)
{
    struct comm *comm = plan->comm;
    const bool first = dry && w.keeps_solvers;
    qv_context_options wanted = plan->options->context;
    memcpy(wanted.lattice, w.job->lattice, sizeof wanted.lattice);
    wanted.log = (wanted.dry_run ? first : !dry) ? console_log : NULL;
    wanted.log_user = w.console;
    wanted.dry_run = dry;
    if (dry && wanted.placement == QV_PLACEMENT_LATENCY) /* which takes time, and changes no size */
        wanted.placement = QV_PLACEMENT_AUTO;
    int code = qv_context_create(comm->mpi, &wanted, &w.context);
    if (!code) {
        w.context->status.log = comm->status->log;
        w.job->xml.status = &w.context->status;
        code = workshop_run(&w);
        w.job->xml.status = comm->status;
        qv_context_describe(w.context, &plan->info);
        if (first && !code)
            console_machine(w.console, &plan->info);
        const struct device *device = &w.context->domain.device;
        if (!dry && device->target == TARGET_CUDA) {
            console_device(w.console, &device->counts);
            report_device(w.report, device->name, &device->counts);
        }
    }
    if (code)
        status_fail(comm->status, code, "%s", qv_message(w.context));
    qv_context_destroy(w.context);
    *verdict = w.verdict;
    return code;
}

/* On every rank. */
static bool fits(const struct plan *plan)
{
    const qv_context_info *info = &plan->info;
    return comm_all(plan->comm,
                    (double)info->host_bytes <= info->host_room && (double)info->gpu_bytes <= info->gpu_room);
}

/* The fastest way that fits, found by dry passes. A column's bits do not depend on it. */
static int budget(struct workshop *w, struct plan *plan)
{
    static const struct {
        int width;
        bool keeps_solvers;
    } ways[] = {{SPINOR, true}, {SPINOR, false}, {6, false}, {4, false}, {3, false}, {2, false}, {1, false}};
    int way = 0;
    for (qv_verdict verdict; way == 0 || (way < COUNT_OF(ways) && !fits(plan)); way++) {
        w->width = ways[way].width;
        w->keeps_solvers = ways[way].keeps_solvers;
        struct workshop trial = *w;
        trial.timers = &(struct timers){0};
        trial.report = &(struct report){0};
        if (pass(trial, plan, true, &verdict))
            return plan->comm->status->code;
    }
    if (!fits(plan)) {
        const bool gpu = (double)plan->info.gpu_bytes > plan->info.gpu_room;
        return status_fail(
            plan->comm->status, MACHINE_FAILED,
            "even one column at a time needs %zu bytes of %s memory on each rank, and there are "
            "%.0f; use more ranks",
            gpu ? plan->info.gpu_bytes : plan->info.host_bytes, gpu ? "GPU" : "host",
            gpu ? plan->info.gpu_room : plan->info.host_room);
    }
    if (w->width < SPINOR)
        console_print(w->console,
                      "batch:    that is more than it has, so the columns are solved %d at a time\n",
                      w->width);
    else if (!w->keeps_solvers)
        console_print(w->console,
                      "batch:    that is more than it has, so each solve makes its solver anew\n");
    if (!w->keeps_solvers)
        console_memory(w->console, &plan->info);
    return SUCCESS;
}

/* A failure to read the job stands, and the report then says so if it can be written. */
static const char *usable_report_path(const struct job *job, const struct run_options *options,
                                      const struct comm *comm)
{
    const char *path = options->report_path                 ? options->report_path
                       : job->is_chroma && !options->verify ? options->chroma_report_path
                                                            : NULL;
    struct status own = {0};
    struct comm trial = *comm;
    trial.status = &own;
    if (path && check_report_path(job, path, &trial))
        status_fail(comm->status, own.code, "%s", own.message);
    if (path && options->verify && !comm_all(comm, comm->rank || access(path, F_OK))) {
        status_log(comm->status, LOG_INFO, "%s stays as it is, and this run has no report", path);
        return NULL;
    }
    return own.code ? NULL : path;
}

static void carry_out(struct workshop *w, const struct run_options *options, const char *report_path,
                      struct comm *comm)
{
    struct plan plan = {options, comm, .info = QV_CONTEXT_INFO_INIT};
    if (comm_agree(comm) || prepare(w->job, options, comm) || select_tasks(w, options, report_path, comm) ||
        budget(w, &plan) || options->context.dry_run)
        return;
    if (comm->rank == 0 && !options->verify)
        clear_the_way(w, options);
    pass(*w, &plan, false, &w->verdict);
}

int run_job(const struct run_options *options, struct comm *comm, struct console *console,
            struct timers *timers)
{
    struct status *status = comm->status;
    struct job job;
    struct report report = {0};
    struct workshop workshop = {&job, .console = console, .timers = timers, .report = &report,
                                .stop = options->stop};
    xml_memory_start();
    console_print(console, "Quiver %s: %s\n", qv_version(), options->job_path);
    job_read(&job, options->job_path, comm);
    const char *report_path = usable_report_path(&job, options, comm);
    if (report_path && comm->rank == 0 && !options->context.dry_run)
        report_open(&report, report_path, &job, status);
    carry_out(&workshop, options, report_path, comm);

    timers_switch(timers, SAVING);
    xml_memory_check(status);
    comm_agree(comm);
    if (options->resume && report.file && !report.lists_tasks && !access(report_path, F_OK))
        report_abandon(&report); /* the earlier one has results */
    report_close(&report, timers, workshop.verdict, status);
    journal_release(&report.earlier);
    xml_memory_check(status);
    if (!comm_agree(comm) && !options->context.dry_run) {
        if (comm->rank == 0 && !options->verify)
            remove_saved_work(&job);
        console_timers(console, timers);
        console_print(console, "%sQUIVER: ran successfully\n",
                      !job.is_chroma ? ""
                      : xml_is(xmlDocGetRootElement(job.xml.document), "lalibe")
                          ? "LALIBE: ran successfully\n"
                          : "CHROMA: ran successfully\n");
    } else if (!status->code) {
        console_print(console, "QUIVER: dry run, nothing was solved\n");
    }
    job_release(&job);
    return status->code;
}
