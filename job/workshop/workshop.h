/* The workshop in which tasks run: their objects, and what they share. */
#ifndef JOB_WORKSHOP_WORKSHOP_H
#define JOB_WORKSHOP_WORKSHOP_H

#include "comms/context.h"
#include "io/chroma/byte_list.h"
#include "job/outputs/claims.h"
#include "job/report/console.h"
#include "job/stop.h"
#include "job/workshop/held_eigenspace.h"
#include "job/workshop/objects.h"
#include "job/workshop/solving.h"

/* How a job trades speed for memory. No way changes a result. */
struct way {
    int width;          /* the most columns that are solved or smeared at a time; it divides a propagator's */
    bool keeps_solvers; /* from one solve to the next of its kind */
    double room_for_objects; /* see struct storeroom */
};

/* Failures go to the context's status. */
struct workshop {
    struct job *job;
    struct context *context;
    struct console *console;
    struct timers *timers;
    struct report *report;
    const struct claims *claims;
    bool only_prints; /* no file takes anything that the solves give */
    struct way way;
    bool counts_bicgstab_alone; /* a dry pass leaves out the multigrid that auto may go over to */
    double peak_with_multigrid; /* see struct domain */
    qv_verdict verdict;         /* of a column that did not converge */
    struct stop stop;
    bool is_stopping;
    int verified[CANCELLED]; /* stored results, by the outcome of each */

    struct pool pool;
    struct storeroom storeroom;
    struct object *objects; /* by task */
    struct solving solving;
    struct held_eigenspace eigenspace;
    struct byte_list gathered; /* on rank 0, for a file that the tasks of one entry fill together */
    double *norms[2];          /* each has room for the slices of any direction */
};

static inline bool is_dry(const struct workshop *w)
{
    return w->context->domain.device.dry;
}

/* Collective. Whether there is a result to look at. */
static inline bool has_result(const struct workshop *w)
{
    return !context_agree(w->context) && !is_dry(w);
}

/* Whether a resumed job would go on from the solve under way, and not from its first. */
static inline bool keeps_progress(const struct workshop *w)
{
    return !w->only_prints || w->job->solve_count == 1;
}

static inline double propagator_bytes(const struct workshop *w)
{
    return (double)box_volume(w->job->lattice) * sizeof(double) * propagator_site_reals(w->job->quarks);
}

static inline struct object *object_of(const struct workshop *w, const struct task *maker)
{
    return &w->objects[maker->holder - w->job->tasks];
}

/* The task's object, with its memory. The caller agrees on a failure. */
struct object *new_links(struct workshop *w, const struct task *task);
struct object *new_quarks(struct workshop *w, const struct task *task);

/* A loan of the task's links or, if it does not need them, of nothing. */
struct loan borrow_links_of(const struct workshop *w, const struct task *task, bool needs_them);

/* Collective. Sets the facts of the object that is on loan. `averages` are those that are known already, if
 * any. */
void observe_links(struct workshop *w, const struct loan *loan, const struct gauge_averages *averages);

/* Collective. For a long task that has nothing to save: fails if the job is to stop now. */
int stop_within_task(struct workshop *w);

/* Collective. Leaves the norms of an object's slices in the workshop's norms[0]. */
int norms_of(struct workshop *w, const struct task *maker, int direction);

/* The elements of the report that hold the norms of an object's slices. */
struct norm_tags {
    const char *group, *name; /* there may be no group */
    int direction;
};

/* Collective. The same, unless a failure stands; it also reports them, and refuses numbers that are not
 * finite. */
void measure_norms(struct workshop *w, const struct task *maker, xmlNode *entry, struct norm_tags tags);

#endif
