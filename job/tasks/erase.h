/* The task that frees the name of an object. The object itself goes after its last use anyway. */
#ifndef JOB_TASKS_ERASE_H
#define JOB_TASKS_ERASE_H

#include "job/task.h"

extern const struct task_type erase_type;

#endif
