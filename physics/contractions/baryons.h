/* Chroma's seventeen baryons. */
#ifndef PHYSICS_CONTRACTIONS_BARYONS_H
#define PHYSICS_CONTRACTIONS_BARYONS_H

#include "physics/contractions/contraction.h"

/* Collective. */
void contract_baryons(struct spectrum *spectrum, const struct contraction *c);

#endif
