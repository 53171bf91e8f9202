/* A gauge field as kernels see it; lib/fields/gauge.h describes the storage. */
#ifndef LIB_FIELDS_GAUGE_FORMAT_H
#define LIB_FIELDS_GAUGE_FORMAT_H

#include "lib/base/geometry.h"
#include "lib/device/launch.h"
#include "lib/fields/neighbour.h"

struct layout;

/* Kernels take it by value, and do not follow `layout`. */
struct gauge {
    struct view links[4];
    const struct layout *layout;
    int box[4];                       /* the rank's extents */
    int extent[4];                    /* of a sub-lattice, without margins */
    int margin[4];                    /* sites at either end: 1 in a split direction, else 0 */
    bool is_cut[4];                   /* into several sub-lattices */
    int16_t origin[MAX_LANES / 2][4]; /* of each lane's sub-lattice, within the rank's box */
    const struct lane_orders *orders; /* on the host, as only a CPU has lanes */
};

#endif
