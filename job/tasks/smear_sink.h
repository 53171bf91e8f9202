/* The task that gives a propagator a point, shell or wall sink. Its parameters are a struct source. */
#ifndef JOB_TASKS_SMEAR_SINK_H
#define JOB_TASKS_SMEAR_SINK_H

#include "job/tasks/profile.h"

extern const struct task_type smear_sink_type;

#endif
