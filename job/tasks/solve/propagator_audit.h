/* Judges the stored copies of a solve's propagator by their residuals. */
#ifndef JOB_TASKS_SOLVE_PROPAGATOR_AUDIT_H
#define JOB_TASKS_SOLVE_PROPAGATOR_AUDIT_H

#include "job/workshop/workshop.h"

/* The hook `audit` of a solve. */
void audit_stored_propagators(struct workshop *w, const struct task *task, xmlNode *entry);

#endif
