#include "job/workshop/passes.h"

#include "job/workshop/task_loop.h"

#include <string.h>

enum pass_kind { FIRST_DRY_PASS /* which prints what was chosen */, DRY_PASS, REAL_PASS };

/* Of a pass. The strings of `info` are gone. */
struct pass_result {
    qv_context_info info;
    qv_verdict verdict;
};

static struct pass_result pass(struct workshop w, qv_context_options wanted, enum pass_kind kind,
                               struct comm *comm)
{
    struct pass_result result = {.info = QV_CONTEXT_INFO_INIT};
    memcpy(wanted.lattice, w.job->lattice, sizeof wanted.lattice);
    wanted.log =
        kind == (wanted.dry_run ? FIRST_DRY_PASS : REAL_PASS) && !w.job->is_reviewed ? console_log : NULL;
    wanted.log_user = w.console;
    wanted.dry_run = kind != REAL_PASS;
    if (wanted.dry_run &&
        wanted.placement == QV_PLACEMENT_LATENCY) /* which takes time, and changes no size */
        wanted.placement = QV_PLACEMENT_AUTO;
    int code = qv_context_create(comm->mpi, &wanted, &w.context);
    if (!code) {
        w.context->status.log = w.job->is_reviewed ? NULL : comm->status->log;
        w.context->domain.peak_with_multigrid = w.peak_with_multigrid;
        w.job->xml.status = &w.context->status;
        code = workshop_run(&w);
        w.job->xml.status = comm->status;
        qv_context_describe(w.context, &result.info);
        if (kind == FIRST_DRY_PASS && !code)
            console_machine(w.console, &result.info);
        const struct device *device = &w.context->domain.device;
        if (kind == REAL_PASS && device->target == TARGET_CUDA) {
            console_device(w.console, &device->counts);
            report_device(w.report, device->name, &device->counts);
        }
    }
    if (code)
        status_fail(comm->status, code, "%s", qv_message(w.context));
    qv_context_destroy(w.context);
    result.verdict = w.verdict;
    return result;
}

int run_pass(struct workshop *w, const qv_context_options *options, struct comm *comm)
{
    w->verdict = pass(*w, *options, REAL_PASS, comm).verdict;
    return comm->status->code;
}

static qv_context_info count_memory(struct workshop w, const qv_context_options *options, enum pass_kind kind,
                                    bool counts_multigrid, struct comm *comm)
{
    w.timers = &(struct timers){0};
    w.report = &(struct report){0};
    w.counts_bicgstab_alone = !counts_multigrid;
    return pass(w, *options, kind, comm).info;
}

/* On every rank. */
static bool fits(const qv_context_info *info, const struct comm *comm)
{
    return comm_all(comm,
                    (double)info->host_bytes <= info->host_room && (double)info->gpu_bytes <= info->gpu_room);
}

static bool may_go_over_to_multigrid(const struct job *job)
{
    for (const struct task *task = job->tasks; task < job->tasks + job->task_count; task++)
        if (solver_of(task) && !task->is_skipped && !task->is_verified &&
            solver_of(task)->method == QV_METHOD_AUTO)
            return true;
    return false;
}

/* Auto goes over only where that fits, so it has no say in the way. A dry run sizes the job with it. */
static void show_memory(struct workshop *w, const qv_context_info *info, const qv_context_options *options,
                        struct comm *comm)
{
    const qv_context_info most =
        may_go_over_to_multigrid(w->job) ? count_memory(*w, options, DRY_PASS, true, comm) : *info;
    const bool takes_more = most.host_bytes + most.gpu_bytes > info->host_bytes + info->gpu_bytes;
    const bool all_fits = fits(&most, comm), sizes_with_multigrid = options->dry_run && all_fits;
    w->peak_with_multigrid = (double)(most.gpu_bytes ? most.gpu_bytes : most.host_bytes);
    console_memory(w->console, "memory:   each rank needs ", sizes_with_multigrid ? &most : info, "");
    if (!takes_more)
        return;
    if (sizes_with_multigrid)
        console_memory(w->console, "auto:     that is with multigrid; BiCGStab alone needs ", info, "");
    else
        console_memory(w->console, "auto:     with multigrid it needs ", &most,
                       all_fits ? "" : ", which it lacks, so BiCGStab runs alone");
}

static int refuse_for_memory(const qv_context_info *info, struct status *status)
{
    const bool on_gpu = (double)info->gpu_bytes > info->gpu_room;
    return status_fail(
        status, MACHINE_FAILED,
        "even one column at a time needs %zu bytes of %s memory on each rank, and there are %.0f; use "
        "more ranks",
        on_gpu ? info->gpu_bytes : info->host_bytes, on_gpu ? "GPU" : "host",
        on_gpu ? info->gpu_room : info->host_room);
}

int budget_memory(struct workshop *w, const qv_context_options *options, struct comm *comm)
{
    static const struct {
        int width;
        bool keeps_solvers;
    } ways[] = {{SPINOR, true}, {SPINOR, false}, {6, false}, {4, false}, {3, false}, {2, false}, {1, false}};
    qv_context_info info = QV_CONTEXT_INFO_INIT;
    for (int way = 0; way == 0 || (way < COUNT_OF(ways) && !fits(&info, comm)); way++) {
        w->width = ways[way].width;
        w->keeps_solvers = ways[way].keeps_solvers;
        info = count_memory(*w, options, way == 0 ? FIRST_DRY_PASS : DRY_PASS, false, comm);
        if (comm->status->code)
            return comm->status->code;
        if (way == 0 && !fits(&info, comm))
            console_memory(w->console, "memory:   each rank needs ", &info, "");
    }
    if (!fits(&info, comm))
        return refuse_for_memory(&info, comm->status);
    if (w->width < SPINOR)
        console_print(w->console,
                      "batch:    that is more than it has, so the columns are solved %d at a time\n",
                      w->width);
    else if (!w->keeps_solvers)
        console_print(w->console,
                      "batch:    that is more than it has, so each solve makes its solver anew\n");
    show_memory(w, &info, options, comm);
    return comm->status->code;
}
