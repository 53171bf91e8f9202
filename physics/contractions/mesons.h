/* Mesons, and the vector and axial currents. Both functions are collective. */
#ifndef PHYSICS_CONTRACTIONS_MESONS_H
#define PHYSICS_CONTRACTIONS_MESONS_H

#include "lib/fields/gauge.h"
#include "physics/contractions/contraction.h"

void contract_mesons(struct spectrum *spectrum, const struct contraction *c);

/* It takes memory of its own, so a dry run calls it too. */
void contract_currents(struct spectrum *spectrum, const struct contraction *c, const struct gauge *gauge);

#endif
