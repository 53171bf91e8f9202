/* Links between a gauge field and plain arrays, which are on the host or on the GPU. Failures are this rank's
 * alone. */
#ifndef LIB_FIELDS_GAUGE_TRANSFER_H
#define LIB_FIELDS_GAUGE_TRANSFER_H
#include "lib/fields/gauge.h"
#include "lib/fields/plain.h"

/* Both wait for the device, and touch no margins. Each link crosses the bus once at most. */
void gauge_from_arrays(struct gauge *gauge, const struct link_arrays *arrays);
void gauge_to_arrays(const struct link_arrays *arrays, const struct gauge *gauge);

#endif
