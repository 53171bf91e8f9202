/* How a GPU's faces travel:
 *
 *   staged   through host memory and MPI, which always works
 *   direct   a CUDA-aware MPI takes device pointers, and may use peer-to-peer copies and GPUDirect
 *   NCCL     in the GPU's streams, as do the sums, so the host does not wait
 *
 * A CPU's faces are always direct. */
#ifndef COMMS_TRANSPORT_H
#define COMMS_TRANSPORT_H

#include "comms/domain.h"
#include "lib/fields/layout.h"

/* Collective. Sets the domain's transport. A GPU's is NCCL or direct only once that has reproduced the staged
 * halos of this layout; else the log says why not. */
int transport_choose(struct domain *domain, const struct layout *layout, enum transport wanted);

#endif
