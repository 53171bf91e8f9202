/* Finds a lack of disk space before any work. */
#ifndef JOB_OUTPUTS_SPACE_H
#define JOB_OUTPUTS_SPACE_H

#include "job/job.h"

/* Collective. Fails unless each file system has room for all outputs that are not stored yet. With `tries` it
 * also reserves the largest for a moment, which shows quotas and limits. */
int check_space(const struct job *job, bool tries, struct comm *comm);

#endif
