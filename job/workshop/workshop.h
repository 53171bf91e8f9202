/* The workshop in which tasks run: their objects, and what they share. */
#ifndef JOB_WORKSHOP_WORKSHOP_H
#define JOB_WORKSHOP_WORKSHOP_H

#include "api/handles.h"
#include "job/outputs/claims.h"
#include "job/report/console.h"
#include "job/stop.h"
#include "physics/gauge/fingerprint.h"

/* What a task made: links, or a source or a propagator. */
struct object {
    qv_gauge *gauge;
    struct gauge_facts facts;
    struct fingerprint fingerprint; /* of links that were not smeared here */
    struct pool pool;
    struct propagator propagator;
    bool is_forgiven; /* its solve has missed the tolerance */
    bool is_saved;    /* in a file, to the last bit */
};

/* What solves hold through quiver.h, and the next may take over. */
struct solving {
    qv_multigrid *multigrid;
    qv_operator *op;
    qv_solver *solver;
    qv_field *source, *solution;
    int width;
    bool takes_guesses;
    double first_residual;   /* of the batch under way */
    struct history *history; /* takes the monitor's news, unless it is NULL */
};

/* Failures go to the context's status. */
struct workshop {
    struct job *job;
    qv_context *context;
    struct console *console;
    struct timers *timers;
    struct report *report;
    const struct claims *claims;
    bool only_prints;           /* no file takes anything that the solves give */
    int width;                  /* the most columns that are solved or smeared at a time; it divides 12 */
    bool keeps_solvers;         /* from one solve to the next of its kind */
    bool counts_bicgstab_alone; /* a dry pass leaves out the multigrid that auto may go over to */
    double peak_with_multigrid; /* see struct domain */
    qv_verdict verdict;         /* of a column that did not converge */
    struct stop stop;
    bool is_stopping;
    int verified[CANCELLED]; /* stored results, by the outcome of each */

    struct pool pool;
    struct object *objects; /* by task */
    struct solving solving;
    double *norms[2]; /* each has room for the slices of any direction */
};

static inline bool is_dry(const struct workshop *w)
{
    return w->context->domain.device.dry;
}

/* Collective. Whether there is a result to look at. */
static inline bool has_result(const struct workshop *w)
{
    return !agreed(w->context) && !is_dry(w);
}

/* Whether a resumed job would go on from the solve under way, and not from its first. */
static inline bool keeps_progress(const struct workshop *w)
{
    return !w->only_prints || w->job->solve_count == 1;
}

static inline struct object *object_of(const struct workshop *w, const struct task *maker)
{
    return &w->objects[maker->holder - w->job->tasks];
}

/* All zero. The caller agrees on a failure. */
const struct propagator *new_propagator(const struct workshop *w, const struct task *task);

const struct gauge *links_of(const struct workshop *w, const struct task *task);

qv_context_info context_info(const struct workshop *w);

void release_all_but_the_solution(struct solving *s, bool keeps_multigrid);
void solving_release(struct solving *solving);

/* Collective. Sets the object's facts. `averages` are those that are known already, if any. */
void observe_links(struct workshop *w, struct object *object, const struct gauge_averages *averages);

/* The elements of the report that hold the norms of an object's slices. */
struct norm_tags {
    const char *group, *name; /* there may be no group */
    int direction;
};

/* Collective. Leaves them in the workshop too. */
void measure_norms(struct workshop *w, const struct task *maker, xmlNode *entry, struct norm_tags tags);

#endif
