/* All that one rank needs to work on a lattice. The library's callers and jobs each open one. */
#ifndef COMMS_CONTEXT_H
#define COMMS_CONTEXT_H

#include "comms/domain.h"
#include "lib/fields/layout.h"

/* It points into itself, so it must not move. */
struct context {
    struct status status;
    struct domain domain;
    struct layout layout;
};

struct context_options {
    struct domain_options domain;
    enum transport transport;
    size_t memory_limit; /* where kernels work; 0: most of what is free */
};

/* Collective. The context is zero before, but for its status: that has the log, and a failure in it becomes
 * that of all ranks. Close the context even if this fails. */
int context_open(struct context *context, MPI_Comm mpi, const struct context_options *options);
void context_close(struct context *context);

/* Collective: the status so far, on all ranks. */
static inline int context_agree(struct context *context)
{
    return comm_agree(&context->domain.comm);
}

#endif
