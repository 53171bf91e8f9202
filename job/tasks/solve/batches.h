/* Solves for a propagator's columns, a batch at a time. Everything here is collective. */
#ifndef JOB_TASKS_SOLVE_BATCHES_H
#define JOB_TASKS_SOLVE_BATCHES_H

#include "job/tasks/solve/batch_audit.h"

/* Makes the task's propagator. `summary` is zero before, and also tells of a solve that failed. If the
 * workshop is stopping afterwards, the propagator holds the solutions so far. */
int solve_task(struct workshop *w, const struct task *task, struct solve_summary *summary);

/* Solves for one batch with the workshop's solver, and adds what that took to the summary. */
void solve_and_count(struct workshop *w, struct batch *batch, struct solve_summary *summary);

#endif
