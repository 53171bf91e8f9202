/* Arguments of the kernels behind lib/fields/window.h, which exist in double precision only. */
#ifndef LIB_FIELDS_WINDOW_KERNELS_H
#define LIB_FIELDS_WINDOW_KERNELS_H

#include "lib/base/su3.h"
#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

/* An item is one site of the excerpt. */
struct window_args {
    struct launch launch;
    struct view field[2]; /* by parity */
    const int *place;     /* by local site: twice its place in a field (an item times the lanes, plus a lane),
                             plus its parity */
    int first_site;
    dcomplex *numbers;
};

/* Fills in the places of one parity from a stencil's table of sites. */
struct place_args {
    struct launch launch;
    const int *site;
    int parity;
    int *place;
};

struct window_kernels {
    struct kernel list_places, fill[QUARK_KINDS], apply[QUARK_KINDS];
};

#endif
