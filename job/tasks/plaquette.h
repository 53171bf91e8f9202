/* The task that reports the plaquettes of its links. It has no parameters. */
#ifndef JOB_TASKS_PLAQUETTE_H
#define JOB_TASKS_PLAQUETTE_H

#include "job/task.h"

extern const struct task_type plaquette_type;

#endif
