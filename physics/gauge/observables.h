/* Averages of Re tr / 3 over a gauge field, which are 1 on unit links. Their bits do not depend on the
 * threads. */
#ifndef PHYSICS_GAUGE_OBSERVABLES_H
#define PHYSICS_GAUGE_OBSERVABLES_H
#include "comms/domain.h"
#include "lib/base/su3.h"
#include "lib/fields/gauge.h"

struct gauge_averages {
    double plaquette, spatial_plaquette, temporal_plaquette;
    double plane[4][4]; /* mu < nu */
    double link;
};

/* Of Re tr, over the lattice. */
struct trace_sums {
    double link;
    double plane[4][4]; /* mu < nu */
};

struct gauge_averages averages_of_sums(const struct trace_sums *sums, const int lattice[4]);

/* Collective. The margins must be filled. */
int measure_gauge(struct gauge_averages *averages, const struct gauge *gauge, struct domain *domain);

/* Collective. The mean of tr / 3 of the product of the links around the lattice, for each direction. */
int measure_polyakov_loops(dcomplex loops[4], const struct gauge *gauge, struct domain *domain);

#endif
