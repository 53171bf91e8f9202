/* The task that frees the name of an object. The object itself goes after its last use anyway. */
#ifndef JOB_TASKS_ERASE_H
#define JOB_TASKS_ERASE_H

#include "job/task.h"

extern const struct task_type erase_type;

/* For the hook `bind` of a task that makes a second object in Chroma. A job can only erase that. */
void name_unkept_object(const struct binding *binding, struct task *task, const char *name);

#endif
