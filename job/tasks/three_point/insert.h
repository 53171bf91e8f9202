/* The task that closes a sequential propagator with the forward one, through currents. */
#ifndef JOB_TASKS_THREE_POINT_INSERT_H
#define JOB_TASKS_THREE_POINT_INSERT_H

#include "job/tasks/three_point/insertion_spec.h"

extern const struct task_type insert_type;

#endif
