/* A wall sink, which projects a quark by itself onto zero momentum. */
#ifndef PHYSICS_CONTRACTIONS_WALL_SINK_H
#define PHYSICS_CONTRACTIONS_WALL_SINK_H

#include "comms/domain.h"
#include "lib/fields/field.h"

/* Collective. In the first `count` columns, each site of `out` gets the sum of `in` over its slice across
 * `direction`. */
int make_wall_sink(struct field *out, const struct field *in, int count, int direction,
                   struct domain *domain);

#endif
