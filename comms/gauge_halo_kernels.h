/* Arguments of the kernels behind comms/gauge_halo.h. */
#ifndef COMMS_GAUGE_HALO_KERNELS_H
#define COMMS_GAUGE_HALO_KERNELS_H
#include "lib/fields/gauge.h"

/* An item is a site of the margin in `direction`, and the columns are the directions of links. The face has a
 * column for each slot. */
struct margin_args {
    struct launch launch;
    struct gauge gauge;
    int direction;
    int first[4], extent[4]; /* the margin as a box, in the sub-lattice's coordinates */
    struct view face;
};

struct gauge_halo_kernels {
    struct kernel pack_margin;   /* face = what the margin would hold if the rank's box were periodic */
    struct kernel unpack_margin; /* margin = face */
};

#endif
