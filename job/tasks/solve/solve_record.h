/* What a propagator's record says of its solve. */
#ifndef JOB_TASKS_SOLVE_SOLVE_RECORD_H
#define JOB_TASKS_SOLVE_SOLVE_RECORD_H

#include "job/task.h"

/* Fills <ForwardProp>. */
void add_solve(xmlNode *group, const struct task *task);

#endif
