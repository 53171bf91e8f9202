/* A sequential source is a hadron's sink with one quark line left open. Let Q solve for it. Then
 *
 *     tr[(g5 Q(y) g5)^+ O F(y)]
 *
 * is the hadron's correlator with the operator O at y on that line, where F is the forward propagator. */
#ifndef PHYSICS_CONTRACTIONS_THREE_POINT_SEQUENTIAL_SOURCE_H
#define PHYSICS_CONTRACTIONS_THREE_POINT_SEQUENTIAL_SOURCE_H

#include "lib/fields/field.h"
#include "physics/contractions/momenta.h"
#include "physics/contractions/three_point/hadron.h"

/* That correlator is summed over the slice with the weight sign exp(+i momentum (x - origin)). */
struct hadron_sink {
    struct hadron hadron;
    struct frame frame; /* of the forward propagator */
    int slice;          /* of the lattice, across the frame's direction */
    int momentum[3];
    int sign;
};

/* Collective. `out` is a propagator that is zero before. The others have their sinks smeared, and are the
 * hadron's remaining quarks: a meson's antiquark twice, u and d for U_LINE, and u twice for D_LINE. */
int make_sequential_source(struct field *out, const struct hadron_sink *sink, const struct field *first,
                           const struct field *second, struct domain *domain);

#endif
