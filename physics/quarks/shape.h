/* What a propagator, or its source, is made of for each kind of quark. Jobs and files ask here. */
#ifndef PHYSICS_QUARKS_SHAPE_H
#define PHYSICS_QUARKS_SHAPE_H

#include "lib/device/record_sizes.h"

/* Column 3 s + c belongs to source spin s and colour c. No kind has more than SPINOR columns. */
struct propagator_shape {
    const char *quarks; /* for people */
    int spins;
    int columns, record; /* the second is the complex numbers of a column on one site */
};

static inline struct propagator_shape propagator_shape(enum quark_kind kind)
{
    static const struct propagator_shape shapes[QUARK_KINDS] = {
        [OF_SPINORS] = {.quarks = "Wilson", .spins = 4, .columns = SPINOR, .record = SPINOR},
        [OF_COLOUR_VECTORS] = {
            .quarks = "staggered", .spins = 1, .columns = COLOUR_VECTOR, .record = COLOUR_VECTOR}};
    return shapes[kind];
}

/* Of all columns on one site. */
static inline int propagator_site_reals(enum quark_kind kind)
{
    return 2 * propagator_shape(kind).columns * propagator_shape(kind).record;
}

#endif
