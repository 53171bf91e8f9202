/* Passes through a settled job, each in a context of its own. They are collective, and leave a failure in the
 * communicator's status. The options lack the lattice and the log. */
#ifndef JOB_WORKSHOP_PASSES_H
#define JOB_WORKSHOP_PASSES_H

#include "job/workshop/workshop.h"

/* What a job needs on this rank, when it is done in some way. */
struct needs {
    qv_context_info info;     /* its strings are gone */
    struct storeroom objects; /* as they were counted */
};

/* A dry pass in the workshop's way. The first one prints what was chosen to run on. */
struct needs count_needs(struct workshop w, const qv_context_options *options, bool is_first,
                         struct comm *comm);

/* Does the work. It sets the workshop's verdict. */
int run_pass(struct workshop *w, const qv_context_options *options, struct comm *comm);

#endif
