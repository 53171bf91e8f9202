#include "comms/overlap.h"

#include <math.h>

/* Rounds of PASS_KINDS passes. The first touch memory and open connections; then the orders alternate. */
enum { WARM_ROUNDS = 2, ROUNDS = WARM_ROUNDS + 8 };

/* The orders of a pass. */
enum { OVERLAPPED, PLAIN };

bool overlap_is_timed(const struct overlap_trial *trial)
{
    return trial->choice == OVERLAP_AUTO && trial->passes >= WARM_ROUNDS * PASS_KINDS;
}

static bool is_plain(const struct overlap_trial *trial)
{
    const int round = trial->passes / PASS_KINDS;
    return overlap_is_timed(trial) ? round % 2 == 1 : trial->choice == OVERLAP_OFF;
}

/* With NCCL the host does not wait in either order, and a trial would make it. */
static enum overlap choice_before_trial(const struct domain *domain)
{
    return domain->overlap == OVERLAP_AUTO && domain->transport == TRANSPORT_NCCL ? OVERLAP_ON
                                                                                  : domain->overlap;
}

bool overlap_begin(struct overlap_trial *trial, struct domain *domain, int columns)
{
    if (trial->choice == OVERLAP_AUTO && columns != trial->columns)
        *trial = (struct overlap_trial){.columns = columns, .choice = choice_before_trial(domain)};
    if (overlap_is_timed(trial)) {
        device_wait(&domain->device, COMPUTE_STREAM);
        trial->began = wall_seconds();
    }
    domain->comm.exchanges++;
    domain->comm.overlapped_exchanges += !is_plain(trial);
    return !is_plain(trial);
}

void overlap_end(struct overlap_trial *trial, struct domain *domain)
{
    if (overlap_is_timed(trial)) {
        device_wait(&domain->device, COMPUTE_STREAM);
        double *least = &trial->least[is_plain(trial) ? PLAIN : OVERLAPPED][trial->passes % PASS_KINDS];
        *least = fmin(*least > 0 ? *least : INFINITY, wall_seconds() - trial->began);
    }
    if (trial->choice != OVERLAP_AUTO || ++trial->passes < ROUNDS * PASS_KINDS)
        return;
    double seconds[2] = {0, 0};
    for (int order = OVERLAPPED; order <= PLAIN; order++)
        for (int kind = 0; kind < PASS_KINDS; kind++)
            seconds[order] += trial->least[order][kind];
    comm_max(&domain->comm, seconds, 2);
    trial->choice = seconds[OVERLAPPED] <= seconds[PLAIN] ? OVERLAP_ON : OVERLAP_OFF;
}
