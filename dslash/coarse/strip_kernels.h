/* Arguments of the kernels that copy between a coarse operator's matrices and the columns of a field. */
#ifndef DSLASH_COARSE_STRIP_KERNELS_H
#define DSLASH_COARSE_STRIP_KERNELS_H

#include "lib/device/launch.h"

/* An item is a site's strip: as many of its rows as there are lanes. `collect` makes twelve columns of a
 * field the first record of each strip, and `extract` does the reverse. */
struct strip_args {
    struct launch launch;
    struct view columns, matrices;
    int spinors, strips;
};

struct strip_kernels {
    struct kernel collect, extract;
};

#endif
