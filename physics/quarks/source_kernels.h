/* Arguments of the kernels that make sources and sinks, which exist in double precision only. Each writes the
 * sites of one parity. All but the last expect zeros there, and leave items alone that stay zero. */
#ifndef PHYSICS_QUARKS_SOURCE_KERNELS_H
#define PHYSICS_QUARKS_SOURCE_KERNELS_H

#include "lib/base/geometry.h"
#include "lib/base/su3.h"
#include "lib/device/launch.h"

/* One vector of roots of unity, whose entries are shared out among the first columns by dilution. It is the
 * same on any ranks. */
struct noise_source {
    int roots; /* 2 or 4 */
    uint64_t seed;
    bool by_spin, by_colour;
    int first_slice, last_slice; /* it is zero on the others */
};

struct source_args {
    struct launch launch;
    struct view out;
    struct geometry geometry;
    const int *site;
    int lower[4], upper[4]; /* the corners of the box of the lattice that the source covers */

    unsigned units[MAX_COLUMNS]; /* by column: a bit for each entry that is 1 */
    struct noise_source noise;
    struct view packed; /* one column, which holds source colour c in its spin c */
    /* [entry][slice of the lattice across `direction`] */
    const dcomplex *on_slices;
    int direction;
};

struct source_kernels {
    struct kernel put_units, put_noise;
    struct kernel unpack;      /* column 3 s + c gets spin c of `packed` in its spin s */
    struct kernel fill_slices; /* in one column, each site gets the spinor of its slice */
};

#endif
