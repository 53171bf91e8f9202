/* Gauge fields that are made and not read. They are made on the host, whose libm gives a seed its bits. All
 * are collective, fill the margins, and do nothing in a dry run. */
#ifndef PHYSICS_GAUGE_STARTS_H
#define PHYSICS_GAUGE_STARTS_H

#include "comms/host_gauge.h"

void start_unit(struct host_gauge *gauge, const struct domain *domain);

/* The fields that Chroma makes from the state of its 47-bit generator. */
void start_weak_field(struct host_gauge *gauge, const struct domain *domain, uint64_t seed);
void start_disordered(struct host_gauge *gauge, const struct domain *domain, uint64_t seed);

void reunitarise_links(struct host_gauge *gauge, const struct domain *domain);

#endif
