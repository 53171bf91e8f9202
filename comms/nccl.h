/* Messages between GPUs that are queued in their streams, by NCCL, so that the host need not wait for them.
 *
 * A queued receive waits for ever if its sender's GPU or network has failed. So all ranks watch for trouble
 * while they wait for their GPUs or for each other, and one that finds any raises an alarm. Each then shuts
 * NCCL down, which ends its kernels, and goes on with rubbish until the next agreement tells of the failure.
 * After any other failure the messages still flow. */
#ifndef COMMS_NCCL_H
#define COMMS_NCCL_H

#include "comms/alarm.h"
#include "lib/device/device.h"
#include "lib/device/nccl_library.h"

#include <pthread.h>

/* All zero, it is closed. It must not move. */
struct nccl {
    struct nccl_library library;
    struct comm *comm;
    struct device *device;
    void *team; /* NCCL's communicator; NULL once it has been shut down */
    struct alarm alarm;
    bool has_failed_call;
    bool is_culprit; /* of the shut-down */
    int late_error;  /* of NCCL, if that was the cause */
    bool is_told;    /* all ranks know of it */
    bool is_aborting;
    pthread_t aborter;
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

/* Collective, in COMPUTE_STREAM. The sum over the ranks of 64-bit integers, which is the same in any order.
 */
void nccl_add_words(struct nccl *nccl, void *total, const void *own, size_t count);

#endif
