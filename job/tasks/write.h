/* The task that writes its one operand: links, a source or a propagator. Its file is all that it has of
 * parameters. */
#ifndef JOB_TASKS_WRITE_H
#define JOB_TASKS_WRITE_H

#include "job/task.h"

extern const struct task_type write_type;

#endif
