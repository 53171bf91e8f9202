#include "job/workshop/budget.h"

#include "job/workshop/passes.h"

/* The state of the search. */
struct budget {
    struct workshop *w; /* with the way that was tried last */
    const qv_context_options *options;
    struct comm *comm;
    struct needs needs; /* of that way */
    int passes;
};

/* On every rank. */
static bool fits(const qv_context_info *info, const struct comm *comm)
{
    return comm_all(comm,
                    (double)info->host_bytes <= info->host_room && (double)info->gpu_bytes <= info->gpu_room);
}

/* Returns whether the search is over, as the way fits or the job has failed. Auto goes over to multigrid only
 * where that fits too, so it has no say in the way. */
static bool try_way(struct budget *budget, struct way way)
{
    budget->w->way = way;
    struct workshop counted = *budget->w;
    counted.counts_bicgstab_alone = true;
    budget->needs = count_needs(counted, budget->options, budget->passes == 0, budget->comm);
    budget->passes++;
    return budget->comm->status->code || fits(&budget->needs.info, budget->comm);
}

/* After a way with all objects on a GPU was too large: the same, with as few of them on the host as will do.
 */
static bool try_objects_on_host(struct budget *budget, struct way way)
{
    /* The smallest object is a gauge field, so a finer search would find nothing new. */
    const double resolution = (double)sizeof(su3[4]) * (double)box_volume(budget->needs.info.local) / 2;
    double too_much = budget->needs.objects.most_used, enough = 0;
    way.room_for_objects = 0;
    if (!try_way(budget, way))
        return false;
    while (too_much - enough > resolution && !budget->comm->status->code) {
        way.room_for_objects = (enough + too_much) / 2;
        if (try_way(budget, way))
            enough = way.room_for_objects;
        else
            too_much = way.room_for_objects;
    }
    way.room_for_objects = enough;
    return budget->comm->status->code || try_way(budget, way);
}

/* For a job that does not fit as it is. In order, it gives up its solvers between solves, then the GPU as the
 * home of its objects, and then wide batches. */
static bool try_thriftier_ways(struct budget *budget)
{
    const int columns = job_shape(budget->w->job).columns;
    const bool has_gpu = budget->needs.info.gpu_bytes > 0;
    for (int width = columns; width > 0; width--) {
        if (columns % width != 0)
            continue;
        const struct way way = {.width = width, .room_for_objects = INFINITY};
        if (try_way(budget, way) || (has_gpu && try_objects_on_host(budget, way)))
            return true;
    }
    return false;
}

/* Collective. The figures are those of a rank that lacks the room. */
static int refuse_for_memory(const qv_context_info *info, struct comm *comm)
{
    const bool on_gpu = (double)info->gpu_bytes > info->gpu_room;
    if (on_gpu || (double)info->host_bytes > info->host_room)
        status_fail(
            comm->status, MACHINE_FAILED,
            "even one column at a time needs %zu bytes of %s memory on each rank, and there are %.0f; use "
            "more ranks",
            on_gpu ? info->gpu_bytes : info->host_bytes, on_gpu ? "GPU" : "host",
            on_gpu ? info->gpu_room : info->host_room);
    return comm_agree(comm);
}

static void show_way(const struct budget *budget)
{
    const struct way *way = &budget->w->way;
    const struct storeroom *objects = &budget->needs.objects;
    struct console *console = budget->w->console;
    if (way->width < job_shape(budget->w->job).columns)
        console_print(console, "batch:    that is more than it has, so the columns are solved %d at a time\n",
                      way->width);
    else if (!way->keeps_solvers)
        console_print(console, "batch:    that is more than it has, so each solve makes its solver anew\n");
    if (objects->objects_on_host)
        console_print(
            console,
            "objects:  %d of %d gauge fields, sources and propagators wait on the host, as the GPU is full\n",
            objects->objects_on_host, objects->objects);
}

static bool may_go_over_to_multigrid(const struct job *job)
{
    for (const struct task *task = job->tasks; task < end_of_tasks(job); task++) {
        const bool solves = solver_of(task) && !task->is_skipped && !task->is_verified;
        if (solves && solver_of(task)->method == QV_METHOD_AUTO)
            return true;
    }
    return false;
}

/* A dry run sizes the job with the multigrid that auto may go over to. */
static void show_memory(const struct budget *budget)
{
    struct workshop *w = budget->w;
    const qv_context_info *least = &budget->needs.info;
    const qv_context_info most = may_go_over_to_multigrid(w->job)
                                     ? count_needs(*w, budget->options, false, budget->comm).info
                                     : *least;
    const bool takes_more = most.host_bytes + most.gpu_bytes > least->host_bytes + least->gpu_bytes;
    const bool all_fits = fits(&most, budget->comm),
               sizes_with_multigrid = budget->options->dry_run && all_fits;
    w->peak_with_multigrid = (double)(most.gpu_bytes ? most.gpu_bytes : most.host_bytes);

    console_memory(w->console, "memory:   each rank needs ", sizes_with_multigrid ? &most : least, "");
    if (takes_more && sizes_with_multigrid)
        console_memory(w->console, "auto:     that is with multigrid; BiCGStab alone needs ", least, "");
    else if (takes_more)
        console_memory(w->console, "auto:     with multigrid it needs ", &most,
                       all_fits ? "" : ", which it lacks, so BiCGStab runs alone");
}

int budget_memory(struct workshop *w, const qv_context_options *options, struct comm *comm)
{
    struct budget budget = {.w = w, .options = options, .comm = comm};
    const struct way fastest = {
        .width = job_shape(w->job).columns, .keeps_solvers = true, .room_for_objects = INFINITY};
    if (!try_way(&budget, fastest)) {
        console_memory(w->console, "memory:   each rank needs ", &budget.needs.info, "");
        if (!try_thriftier_ways(&budget))
            refuse_for_memory(&budget.needs.info, comm);
    }
    if (comm->status->code)
        return comm->status->code;
    show_way(&budget);
    show_memory(&budget);
    return comm->status->code;
}
