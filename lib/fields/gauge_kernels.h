/* Arguments of the kernels behind lib/fields/gauge.h and gauge_transfer.h. Their columns are directions. */
#ifndef LIB_FIELDS_GAUGE_KERNELS_H
#define LIB_FIELDS_GAUGE_KERNELS_H
#include "lib/fields/gauge_format.h"
#include "lib/fields/plain.h"

/* The items are all that a gauge field stores, with the margins. */
struct set_links_args {
    struct launch launch;
    struct gauge to, from;
};

/* The items are the sites of a sub-lattice. */
struct link_transfer_args {
    struct launch launch;
    struct gauge gauge;
    struct link_arrays arrays;
    int first_site; /* that the arrays hold */
};

enum { SEARCHES_PER_SLICE = WARP };

/* An item is one of the searches that share a slice of the sub-lattice. */
struct link_search_args {
    struct launch launch;
    struct gauge gauge;
    unsigned *linked_lanes; /* [mu][item]: a bit for each lane that has a U_mu other than zero there */
};

struct gauge_kernels {
    struct kernel set_unit, copy_links;
    struct kernel gather_links, scatter_links; /* from and to the arrays */
    struct kernel search_slices;
};

#endif
