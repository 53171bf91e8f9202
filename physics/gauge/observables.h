/* Averages of Re tr / 3 over a gauge field, which are 1 on unit links. */
#ifndef PHYSICS_GAUGE_OBSERVABLES_H
#define PHYSICS_GAUGE_OBSERVABLES_H

#include "comms/gauge_halo.h"

struct gauge_averages {
    double plaquette, spatial_plaquette, temporal_plaquette;
    double plane[4][4]; /* mu < nu */
    double link;
};

/* Collective. The margins must be filled. The bits do not depend on the threads. */
int measure_gauge(struct gauge_averages *averages, const struct gauge *gauge, struct domain *domain);

/* The same, for the links as they would be after rounding to single precision. */
int measure_gauge_in_single(struct gauge_averages *averages, const struct gauge *gauge,
                            struct domain *domain);

/* Collective. The mean of tr / 3 of the product of the links around the lattice, for each direction. */
int measure_polyakov_loops(dcomplex loops[4], const struct gauge *gauge, struct domain *domain);

#endif
