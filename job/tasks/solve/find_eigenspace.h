/* Finds the lowest eigenpairs of an action, or reads them. Its parameters are a struct eigenspace_spec. */
#ifndef JOB_TASKS_SOLVE_FIND_EIGENSPACE_H
#define JOB_TASKS_SOLVE_FIND_EIGENSPACE_H

#include "job/tasks/solve/deflating.h"

extern const struct task_type find_eigenspace_type;

#endif
