/* Fits a job into the memory that there is. */
#ifndef JOB_WORKSHOP_BUDGET_H
#define JOB_WORKSHOP_BUDGET_H

#include "job/workshop/workshop.h"

/* Collective. Finds the fastest way that fits, by dry passes (job/workshop/passes.h), and prints it. */
int budget_memory(struct workshop *w, const qv_context_options *options, struct comm *comm);

#endif
