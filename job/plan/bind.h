/* Follows a job's objects from task to task, and finds what would stop it, before any work. */
#ifndef JOB_PLAN_BIND_H
#define JOB_PLAN_BIND_H

#include "job/job.h"

/* Sets the rest of each task, after check_files. It reads the headers of the input files. Collective. */
int job_bind(struct job *job, struct comm *comm);

/* The digests and the record of a task that reads no file, after a change of its own or its operands' noise.
 */
void job_describe_again(const struct job *job, struct task *task);

/* After tasks have been skipped: takes back those that the others need, and links the solves that
 * will run. */
void job_settle(struct job *job);

#endif
