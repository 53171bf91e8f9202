/* The task SOLVE. Everything here that takes the workshop is collective. */
#ifndef JOB_TASKS_SOLVE_H
#define JOB_TASKS_SOLVE_H

#include "job/tasks/tasks.h"

/* Makes the task's propagator. `summary` is zero before, and also tells of a solve that failed. If the
 * workshop is stopping afterwards, the propagator holds the solutions so far. */
int solve_task(struct workshop *w, const struct task *task, struct solve_summary *summary);

/* Makes the operator and the fields, unless an earlier solve has left them. */
int prepare_operator(struct workshop *w, const struct task *task);
void solving_release(struct solving *solving);

static inline int solved_columns(const struct task *task)
{
    return task->solve.spins == ALL_SPINS ? task->provenance.columns : SPINOR / 2;
}

static inline int first_solved_column(const struct task *task)
{
    return task->solve.spins == LOWER_SPINS ? SPINOR / 2 : 0;
}

#endif
