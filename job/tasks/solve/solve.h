/* The task that solves for the propagator of a source. */
#ifndef JOB_TASKS_SOLVE_SOLVE_H
#define JOB_TASKS_SOLVE_SOLVE_H

#include "job/tasks/solve/solve_spec.h"

extern const struct task_type solve_type;

#endif
