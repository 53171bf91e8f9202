/* In a campaign on several gauge fields, one that is at fault must not keep the job from the others. It is
 * set aside with a warning, and the job fails only at its end. All ranks come to the same decisions. */
#ifndef JOB_SETBACKS_H
#define JOB_SETBACKS_H

#include "job/job.h"

/* Collective. Before the job is bound: takes out the gauge fields that have an input with a bad header. */
int set_aside_unreadable_fields(struct job *job, struct comm *comm);

/* Whether the failure that stands concerns only the gauge field of the task that met it. */
bool is_setback(const struct job *job, const struct status *status);

/* Notes and clears that failure. */
void set_aside(struct job *job, const struct task *task, struct status *status);

/* Fails with the list of those fields, if there are any. */
int conclude_setbacks(const struct job *job, struct status *status);

#endif
