/* Messages between GPUs that are queued in their streams, by NCCL, so that the host need not wait for them.
 *
 * A queued receive waits for ever if its sender's GPU is broken. So a rank whose GPU or NCCL has failed
 * raises an alarm, and all ranks listen for that while they wait for their GPUs. They then shut NCCL down,
 * which ends its kernels, and go on with rubbish until the next agreement tells them of the failure. After
 * any other failure the messages still flow. */
#ifndef COMMS_NCCL_H
#define COMMS_NCCL_H

#include "comms/alarm.h"
#include "lib/device/device.h"
#include "lib/device/nccl_library.h"

/* All zero, it is closed. It must not move. */
struct nccl {
    struct nccl_library library;
    struct device *device;
    void *team; /* NCCL's communicator; NULL once it has been shut down */
    struct alarm alarm;
    bool has_failed_call;
    bool is_culprit; /* of the shut-down */
};

/* Collective, for ranks that each have a GPU of their own. A failure leaves it closed. */
int nccl_open(struct nccl *nccl, struct comm *comm, struct device *device);
void nccl_close(struct nccl *nccl);

/* A send and a receive of equal size, in device memory. */
struct nccl_swap {
    const void *sent;
    void *received;
    size_t bytes;
    int destination, source;
};

/* Collective, in HALO_STREAM. There are no tags: the messages between two ranks meet in the order of the
 * lists. */
void nccl_exchange(struct nccl *nccl, const struct nccl_swap *swaps, int count);

/* Collective, in COMPUTE_STREAM. all[rank * count + n] = that rank's own[n]. */
void nccl_gather(struct nccl *nccl, double *all, const double *own, int count);

#endif
