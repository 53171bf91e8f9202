/* Multi-mass CG in a job. The first solve of a source makes its own propagator and those of the heavier
 * masses that follow, and gives them all a head start. Each is still a task of its own, which judges that
 * start with its own operator, and refines it like any other guess. */
#ifndef JOB_TASKS_SOLVE_HEAD_STARTS_H
#define JOB_TASKS_SOLVE_HEAD_STARTS_H

#include "job/tasks/solve/solve_spec.h"
#include "job/workshop/workshop.h"

enum { MAX_SHARING_MASSES = MAX_COLUMNS };

/* Whether it is faster than one mass after another, for masses that rise and a source on so many parities. */
bool multi_mass_pays(const double *masses, int count, int parities);

struct sharing_solves {
    int count;
    const struct task *solve[MAX_SHARING_MASSES];
    bool has_parity[2]; /* their source */
};

/* Collective. Those that this solve leads, itself first; or none. */
struct sharing_solves solves_to_start(struct workshop *w, const struct task *task);

/* Collective, with the workshop's operator. A cancellation is no failure: the workshop is then stopping. */
void give_head_starts(struct workshop *w, const struct sharing_solves *solves);

/* Whether the task's propagator exists already, with such a start. */
static inline bool has_head_start(const struct workshop *w, const struct task *task)
{
    return object_of(w, task)->head_start.masses > 0;
}

#endif
