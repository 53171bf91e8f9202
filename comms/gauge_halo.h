/* Gauge fields in host memory, and their margins. */
#ifndef COMMS_GAUGE_HALO_H
#define COMMS_GAUGE_HALO_H

#include "comms/domain.h"
#include "lib/device/pool.h"
#include "lib/fields/gauge.h"

/* All links are zero. */
struct gauge gauge_create(struct pool *pool, const struct domain *domain);

/* Collective. Call it after changing links and before following a path off the box. */
void gauge_fill_margins(struct gauge *gauge, const struct domain *domain);

/* Collective. Replaces the matrices by those of the next rank along mu. */
void take_from_next_rank(su3 *matrices, int count, int mu, const struct domain *domain);

#endif
