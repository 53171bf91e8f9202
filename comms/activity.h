/* What a rank has spent on communication, with other ranks and with its GPU. */
#ifndef COMMS_ACTIVITY_H
#define COMMS_ACTIVITY_H

#include <stdint.h>

struct activity {
    int64_t global_sums, messages, halo_bytes; /* the last two as sent */
    int64_t exchanges, overlapped_exchanges;   /* of halos */
    int64_t launches, host_waits;              /* see struct gpu_counts */
    double halo_seconds, sum_seconds;          /* in which the device did not compute */
};

/* sum += sign term, for a sign of 1 or -1 */
static inline void activity_add(struct activity *sum, int sign, struct activity term)
{
    sum->global_sums += sign * term.global_sums;
    sum->messages += sign * term.messages;
    sum->halo_bytes += sign * term.halo_bytes;
    sum->exchanges += sign * term.exchanges;
    sum->overlapped_exchanges += sign * term.overlapped_exchanges;
    sum->launches += sign * term.launches;
    sum->host_waits += sign * term.host_waits;
    sum->halo_seconds += sign * term.halo_seconds;
    sum->sum_seconds += sign * term.sum_seconds;
}

#endif
