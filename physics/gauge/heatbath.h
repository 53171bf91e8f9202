/* Quenched gauge fields for Wilson's action, by the Cabibbo-Marinari heatbath with over-relaxation. */
#ifndef PHYSICS_GAUGE_HEATBATH_H
#define PHYSICS_GAUGE_HEATBATH_H

#include "comms/host_gauge.h"

enum { MAX_SWEEPS = 1000000 };

struct heatbath {
    double beta; /* not negative */
    int sweeps;
    uint64_t seed;
};

/* Collective. One heatbath pass and three of over-relaxation; each sweep of a chain needs its own number. The
 * result is the same for any ranks and threads. The extents must be even, and the margins filled. */
void heatbath_sweep(struct host_gauge *gauge, const struct domain *domain, const struct heatbath *chain,
                    int sweep);

/* Collective. The chain's sweeps, from unit links. */
void heatbath_generate(struct host_gauge *gauge, const struct domain *domain, const struct heatbath *chain);

#endif
