/* The averages of physics/gauge/observables.h for links on the host, as the headers of files state them. */
#ifndef PHYSICS_GAUGE_HOST_AVERAGES_H
#define PHYSICS_GAUGE_HOST_AVERAGES_H
#include "comms/host_gauge.h"
#include "physics/gauge/observables.h"

/* Collective. The margins must be filled. The bits do not depend on the threads. */
int measure_host_gauge(struct gauge_averages *averages, const struct host_gauge *gauge,
                       struct domain *domain);

/* The same, for the links as they would be after rounding to single precision. */
int measure_host_gauge_in_single(struct gauge_averages *averages, const struct host_gauge *gauge,
                                 struct domain *domain);

#endif
