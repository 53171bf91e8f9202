/* A propagator, or a smeared source, belongs to the gauge field that it was made on. With the links of
 * another it gives numbers that look like results and are none. */
#ifndef JOB_PLAN_ORIGINS_H
#define JOB_PLAN_ORIGINS_H

#include "job/job.h"

/* Refuses a task whose operands are from another field than its links, and warns where that cannot be told.
 * What only the links themselves can tell is left to check_field. All ranks come to one verdict. */
void check_origins(const struct job *job, const struct task *task);

/* Takes what was measured on the links of a new field, and checks the tasks that use them. */
void check_field(struct job *job, const struct task *gauge, double plaquette, const char *fingerprint);

#endif
