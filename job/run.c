#include "job/run.h"

#include "dslash/staggered/staggered.h"
#include "job/dialects/read_job.h"
#include "job/outputs/files.h"
#include "job/outputs/paths.h"
#include "job/outputs/saved_work.h"
#include "job/outputs/space.h"
#include "job/plan/bind.h"
#include "job/plan/doubts.h"
#include "job/plan/resume.h"
#include "job/setbacks.h"
#include "job/tasks/former_noise.h"
#include "job/workshop/budget.h"
#include "job/workshop/passes.h"
#include "job/workshop/verify.h"
#include "job/xml/xml_memory.h"

#include <unistd.h>

/* One run of a job. */
struct run {
    const struct run_options *options;
    struct comm *comm;
    struct job job;
    const char *report_path; /* or NULL */
    struct report report;
    struct claims claims;
    struct workshop workshop; /* what each pass starts from */
};

/* A failure to read the job stands, and the report then says so if it can be written. */
static const char *usable_report_path(const struct job *job, const struct run_options *options,
                                      const struct comm *comm)
{
    const char *path = options->report_path;
    if (!path && job->is_chroma && !options->verify)
        path = options->chroma_report_path;
    if (!path)
        return NULL;
    struct status own = {0};
    struct comm trial = *comm;
    trial.status = &own;
    if (check_report_path(job, path, &trial)) {
        status_fail(comm->status, own.code, "%s", own.message);
        return NULL;
    }
    if (options->verify && !comm_all(comm, comm->rank || earlier_file_at(path) == NO_EARLIER_FILE)) {
        status_log(comm->status, LOG_INFO, "%s stays as it is, and this run has no report", path);
        return NULL;
    }
    return path;
}

/* Rank 0 claims the outputs, and then begins the report. Of a job that has failed already, only that is
 * written. */
static void take_outputs(struct run *run)
{
    const struct job *job = &run->job;
    struct status *status = run->comm->status, own = {.log = status->log, .log_user = status->log_user};
    for (int n = 0; n < job->task_count && !status->code && !run->options->verify; n++) {
        if (writes_file(&job->tasks[n]) && (run->options->overwrite || !finds_its_file(&job->tasks[n])))
            claims_add(&run->claims, job->tasks[n].file.path, &own);
        if (job->tasks[n].xml_file)
            claims_add(&run->claims, job->tasks[n].xml_file, &own);
    }
    if (run->report_path)
        claims_add(&run->claims, run->report_path, &own);
    if (claims_take(&run->claims, &own))
        status_fail(status, own.code, "%s", own.message);
    else if (run->report_path)
        report_open(&run->report, run->report_path, job, status);
    run->report.is_resumed = run->options->resume;
    run->report.drops_earlier = run->options->overwrite || !run->options->resume;
}

/* Collective. Whether no file takes anything that the solves give. The tasks need not be bound. */
static bool only_prints(const struct run *run)
{
    const struct job *job = &run->job;
    bool keeps = run->comm->rank == 0 && run->report_path && !is_stream(run->report_path);
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        const bool is_before_solves = !job->is_chroma && !task->label[MASS_LABEL];
        keeps |= writes_file(task) && (!job->solve_count || !is_before_solves);
    }
    return comm_all(run->comm, !keeps);
}

/* A dry run may be of a command that is yet to get its -o. */
static void require_place_for_results(const struct run *run)
{

    const struct job *job = &run->job;
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        const char *advice = task->type->advice_if_lost;
        if (!advice || task->file.path || run->report_path || run->options->verify)
            continue;
        if (run->options->context.dry_run)
            xml_log(&job->xml, task->node, LOG_WARNING, "%s", advice);
        else
            xml_fail(&job->xml, task->node, "%s", advice);
        return;
    }
}

static enum existing_outputs fate_of_outputs(const struct run_options *options)
{
    if (options->verify)
        return WRITE_NOTHING;
    if (options->resume)
        return KEEP_EXISTING;
    return options->overwrite ? REPLACE_EXISTING : REFUSE_EXISTING;
}

/* Whether the lattice can be shared out among the ranks. */
static void check_grid(const struct job *job, const qv_context_options *wanted, struct comm *comm)
{
    const struct grid_request request = {.lattice = {XYZT(job->lattice)},
                                         .grid = {XYZT(wanted->grid)},
                                         .wanted_extent = job_wanted_extent(job)};
    const int ranks = wanted->planned_ranks ? wanted->planned_ranks : comm->size;
    struct geometry geometry;
    if (!grid_divide(&geometry, &request, 0, ranks, comm->status) && job->has_long_links)
        check_box_for_long_links(&geometry, comm->status);
    xml_blame(&job->xml, job->lattice_node);
}

/* Finds all that would stop the job. */
static int prepare(struct run *run)
{
    const struct run_options *options = run->options;
    struct job *job = &run->job;
    struct comm *comm = run->comm;
    job->may_overwrite = options->overwrite;
    job->is_only_checked = options->context.dry_run && !options->resume;
    if (set_aside_unreadable_fields(job, comm))
        return comm->status->code;
    if (check_files(job, fate_of_outputs(options), comm))
        return comm->status->code;
    if (job_bind(job, comm))
        return comm->status->code;
    if (find_saved_work(job, run->report_path, options->resume, comm))
        return comm->status->code;
    check_grid(job, &options->context, comm);
    require_place_for_results(run);
    return comm_agree(comm);
}

/* Rank 0 reads the entries of earlier runs. */
static void read_earlier_report(struct run *run)
{
    struct status *status = run->comm->status;
    if (earlier_file_at(run->report_path) == OTHER_REPORT && !run->options->overwrite)
        status_fail(status, BAD_INPUT,
                    "cannot resume: %s holds the results of another program; --overwrite replaces it",
                    run->report_path);
    if (!is_stream(run->report_path))
        journal_read(&run->report.earlier, run->report_path, status);
    journal_read(&run->report.earlier, journal_path(&run->job).text, status);
}

/* Judges the stored propagators that are in doubt, in a pass that shows nothing. */
static void review(struct run *run)
{
    struct console silent = {0};
    struct workshop quiet = run->workshop;
    quiet.console = &silent;
    quiet.report = &(struct report){0};
    if (begin_review(&run->job) && !run->options->context.dry_run) {
        job_settle(&run->job);
        if (!budget_memory(&quiet, &run->options->context, run->comm))
            run_pass(&quiet, &run->options->context, run->comm);
    }
    end_review(&run->job);
}

static void say_what_is_left(const struct run *run)
{
    const struct job *job = &run->job;
    int left = 0, all = job->solve_count;
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        const bool streams = solver_of(task) && !task->type->is_costly;
        all += streams;
        left += (task->type->is_costly || streams) && !task->is_skipped;
    }
    if (all)
        console_print(run->workshop.console, "resume:   %d of %d solves need no more work\n", all - left,
                      all);
}

static void select_for_resuming(struct run *run)
{
    struct job *job = &run->job;
    struct comm *comm = run->comm;
    struct journal *journal = &run->report.earlier;
    const bool overwrite = run->options->overwrite;
    timers_switch(run->workshop.timers, LOADING);
    if (run->report_path && comm->rank == 0)
        read_earlier_report(run);
    if (comm_agree(comm))
        return;
    if (keep_former_noise(job, journal, comm))
        return;
    if (examine_earlier_work(job, overwrite, comm))
        return;
    review(run);
    if (clear_tails_by_entries(job, journal, comm))
        return;
    if (plan_resumption(job, run->report_path ? journal : NULL, overwrite, comm))
        return;
    job_settle(job);
    say_what_is_left(run);
    timers_switch(run->workshop.timers, STARTING);
}

static void select_for_verifying(struct run *run)
{
    if (keep_former_noise(&run->job, &run->report.earlier, run->comm))
        return;
    if (plan_verification(&run->job))
        return;
    job_settle(&run->job);
}

/* A dry run only warns, since it may plan for another machine. */
static void require_space(const struct run *run)
{
    struct status *status = run->comm->status;
    const bool is_dry_run = run->options->context.dry_run;
    check_space(&run->job, !is_dry_run, run->comm);
    if (status->code && is_dry_run) {
        status_log(status, LOG_WARNING, "%s", status->message);
        status_clear(status);
    }
}

/* Chooses the tasks that run, and checks that their outputs will fit. */
static int select_tasks(struct run *run)
{
    if (run->options->resume)
        select_for_resuming(run);
    else if (run->options->verify)
        select_for_verifying(run);
    find_sequels(&run->job);
    if (!comm_agree(run->comm))
        require_space(run);
    return run->comm->status->code;
}

static void clear_the_way(const struct run *run)
{
    tidy_saved_work(&run->job);
    if (!run->options->resume && list_saved_solutions(&run->job).own)
        status_log(run->comm->status, LOG_WARNING, "the job starts anew; --resume would use the work in %s",
                   run->job.saved_work);
}

static void carry_out(struct run *run)
{
    const struct run_options *options = run->options;
    struct comm *comm = run->comm;
    if (comm_agree(comm))
        return;
    if (prepare(run))
        return;
    if (select_tasks(run))
        return;
    if (budget_memory(&run->workshop, &options->context, comm))
        return;
    if (!options->context.dry_run) {
        if (comm->rank == 0 && !options->verify)
            clear_the_way(run);
        run_pass(&run->workshop, &options->context, comm);
    }
    conclude_setbacks(&run->job, comm->status);
}

static void close_report(struct run *run)
{
    struct status *status = run->comm->status, claim = {0};
    if (run->report.file && claims_confirm(&run->claims, run->report_path, &claim)) {
        report_abandon(&run->report);
        status_fail(status, claim.code, "%s", claim.message);
    }
    report_close(&run->report, run->workshop.timers, run->workshop.verdict, status);
    journal_release(&run->report.earlier);
}

static void say_success(const struct run *run)
{
    const struct job *job = &run->job;
    console_timers(run->workshop.console, run->workshop.timers);
    if (job->is_chroma) {
        const bool is_lalibe = xml_is(xmlDocGetRootElement(job->xml.document), "lalibe");
        console_print(run->workshop.console, "%s: ran successfully\n", is_lalibe ? "LALIBE" : "CHROMA");
    }
    console_print(run->workshop.console, "QUIVER: ran successfully\n");
}

int run_job(const struct run_options *options, struct comm *comm, struct console *console,
            struct timers *timers)
{
    struct status *status = comm->status;
    const bool is_dry_run = options->context.dry_run;
    struct run run = {.options = options, .comm = comm};
    xml_memory_start();
    console_print(console, "Quiver %s: %s\n", qv_version(), options->job_path);
    job_read(&run.job, options->job_path, comm);
    run.report_path = usable_report_path(&run.job, options, comm);
    run.workshop = (struct workshop){.job = &run.job,
                                     .console = console,
                                     .timers = timers,
                                     .report = &run.report,
                                     .claims = &run.claims,
                                     .only_prints = only_prints(&run),
                                     .stop = options->stop};
    console->is_dispensable = !run.workshop.only_prints && !is_dry_run;
    if (comm->rank == 0 && !is_dry_run)
        take_outputs(&run);
    carry_out(&run);

    timers_switch(timers, SAVING);
    xml_memory_check(status);
    comm_agree(comm);
    close_report(&run);
    xml_memory_check(status);
    if (!comm_agree(comm) && comm->rank == 0 && !is_dry_run && !options->verify)
        remove_saved_work(&run.job);
    claims_release(&run.claims);
    if (!status->code && is_dry_run)
        console_print(console, "QUIVER: dry run, nothing was solved\n");
    else if (!status->code)
        say_success(&run);
    job_release(&run.job);
    return status->code;
}
