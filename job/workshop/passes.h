/* Passes through a settled job, each in a context of its own. Both calls are collective, and leave a failure
 * in the communicator's status. The options lack the lattice and the log. */
#ifndef JOB_WORKSHOP_PASSES_H
#define JOB_WORKSHOP_PASSES_H

#include "job/workshop/workshop.h"

/* Finds the fastest way that fits the memory, by dry passes, and prints it. */
int budget_memory(struct workshop *w, const qv_context_options *options, struct comm *comm);

/* Does the work in that way. It sets the workshop's verdict. */
int run_pass(struct workshop *w, const qv_context_options *options, struct comm *comm);

#endif
