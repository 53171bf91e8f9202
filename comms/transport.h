/* How a GPU's faces reach MPI: staged through host memory, which always works, or direct, where a CUDA-aware
 * MPI takes device pointers and may use peer-to-peer copies and GPUDirect. A CPU's faces are
 * always direct. */
#ifndef COMMS_TRANSPORT_H
#define COMMS_TRANSPORT_H

#include "comms/domain.h"
#include "lib/fields/layout.h"

/* Collective. Sets the domain's transport. A GPU's is direct only once that has reproduced the staged halos
 * of this layout; else the log says why not. */
int transport_choose(struct domain *domain, const struct layout *layout, enum transport wanted);

#endif
