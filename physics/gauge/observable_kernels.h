/* Arguments of the kernels behind physics/gauge/observables.h. Their columns are directions mu. */
#ifndef PHYSICS_GAUGE_OBSERVABLE_KERNELS_H
#define PHYSICS_GAUGE_OBSERVABLE_KERNELS_H
#include "lib/fields/gauge.h"

/* The sum of Re tr U_mu. Those of the plaquettes in the planes mu < nu have the numbers nu. */
enum { SUM_LINK = 0 };

struct plaquette_args {
    struct launch launch;
    struct gauge gauge;
};

/* The trace of the paths. */
enum { SUM_LOOP_RE, SUM_LOOP_IM };

/* There is one column. An item is a line along mu through the sub-lattice, and each view has a matrix for it.
 */
struct line_args {
    struct launch launch;
    struct gauge gauge;
    struct view segments;    /* the product of the line's links */
    struct view passed_back; /* the paths, each in the lane of the sub-lattice behind it */
    struct view from_ahead;  /* that, after the exchange between ranks if there is one */
};

struct observable_kernels {
    struct kernel plaquettes;
    struct kernel begin_paths;  /* makes the segments; path = segment */
    struct kernel extend_paths; /* path = segment from_ahead */
};

#endif
