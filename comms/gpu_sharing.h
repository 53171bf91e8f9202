/* Which of a node's GPUs each of its ranks uses, and how ranks with the same one get along. */
#ifndef COMMS_GPU_SHARING_H
#define COMMS_GPU_SHARING_H

#include "comms/node.h"
#include "lib/device/cuda.h"

enum { MAX_GPUS = 32 };

/* What one rank sees. Ranks may see different GPUs, or the same under other ordinals. */
struct visible_gpus {
    int count;
    struct gpu_identity identity[MAX_GPUS];
    bool near[MAX_GPUS]; /* attached to a CPU that the rank may run on */
    int chosen;          /* set by pair_gpus */
};

/* Shares out the GPUs evenly and, within that, gives as many ranks as it can a near one. Each must
 * see one. */
void pair_gpus(struct visible_gpus *ranks, int count);

/* What pair_gpus will choose, if the ranks fill the sockets one after another or are not bound. */
int likely_gpu(const struct visible_gpus *own, int local_rank);

/* For a program, before MPI_Init: some MPIs tie themselves to the GPU that is current then. Selects the
 * likely one and returns its ordinal, or -1 if there is none or the launcher does not number a node's ranks.
 */
int gpu_select_early(void);

/* Collective, after MPI_Init: gives that GPU back unless the node's pairing comes to the same. */
void gpu_confirm(int early, struct comm *comm);

/* The ranks on one GPU. All zero is a rank that shares none. */
struct tenants {
    MPI_Comm mpi;
    int rank, count;
};

/* Collective on the node, whose ranks each choose among `gpus` > 0 ordinals from `first` on. Returns this
 * rank's. */
int tenants_open(struct tenants *tenants, const struct node *node, int first, int gpus,
                 struct status *status);
void tenants_close(struct tenants *tenants);

/* Collective: this rank's share of the memory that is free once all tenants have opened the GPU. */
double tenants_budget(const struct tenants *tenants, struct device *device);

/* Collective, as a pair. What stands between them runs on one tenant at a time, so that large uploads neither
 * fight for the bus nor hold their buffers all at once. It must send no messages. */
void tenants_await_turn(const struct tenants *tenants);
void tenants_pass_turn(const struct tenants *tenants);

#endif
