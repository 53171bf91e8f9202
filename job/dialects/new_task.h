/* How a dialect puts a task into its job. */
#ifndef JOB_DIALECTS_NEW_TASK_H
#define JOB_DIALECTS_NEW_TASK_H

#include "job/job.h"

/* One with no names, file or smearing yet. */
struct task task_of(const struct task_type *type, const xmlNode *node);

/* As job_append, but if the task wants its links smeared, the one that does so comes before it. */
void job_add(struct job *job, const struct task *task, const void *parameters);

#endif
