/* Follows a job's objects from task to task, and finds what would stop it, before any work. */
#ifndef JOB_PLAN_BIND_H
#define JOB_PLAN_BIND_H

#include "job/job.h"

#include <libxml/hash.h>

/* What a type's hook `bind` gets. */
struct binding {
    const struct job *job;
    struct comm *comm;
    /* The task that has made the object of each name, at this point. A type may keep notes here under two
     * keys. */
    xmlHashTable *makers;
};

/* For those hooks: fails unless the record of the task's operand n tells of that stage. */
void require_stage(const struct job *job, const struct task *task, enum operand n, enum object_stage stage);

/* Sets the rest of each task, after check_files. It reads the headers of the input files. Collective. */
int job_bind(struct job *job, struct comm *comm);

/* The digests and the record of a task that reads no file, after a change of its own or its operands' noise.
 */
void job_describe_again(const struct job *job, struct task *task);

/* After tasks have been skipped: takes back those that the others need. */
void job_settle(struct job *job);

#endif
