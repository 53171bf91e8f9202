/* Finds what is left to do of a bound job. Everything here is collective. What was made from other inputs is
 * refused, unless it may be overwritten. */
#ifndef JOB_PLAN_RESUME_H
#define JOB_PLAN_RESUME_H

#include "job/job.h"
#include "job/outputs/journal.h"

/* Checks the outputs and the saved solutions, and sets each task's `is_stored`, `doubt` and `guess`. */
int examine_earlier_work(struct job *job, bool overwrite, struct comm *comm);

/* Sets each task's `is_skipped`, after the propagators in doubt have been reviewed (job/workshop/verify.h).
 * `journal` is NULL if there will be no report. */
int plan_resumption(struct job *job, const struct journal *journal, bool overwrite, struct comm *comm);

#endif
