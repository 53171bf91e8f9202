/* What the parts of physics/contractions/spectrum.h share. The functions are collective. */
#ifndef PHYSICS_CONTRACTIONS_CONTRACTION_H
#define PHYSICS_CONTRACTIONS_CONTRACTION_H

#include "lib/fields/field.h"
#include "physics/contractions/spectrum.h"

struct contraction {
    const struct spectrum_plan *plan;
    struct domain *domain;
    struct pool pool;
    struct field quarks[2]; /* first and second; they may be the same */
    dcomplex *densities;    /* on the device, with room for BARYONS channels */
    dcomplex *spare;        /* on the host, with room for all baryons' correlators */
};

static inline struct densities densities_of(const struct contraction *c, int channels, int parity)
{
    return (struct densities){c->densities, channels,
                              layout_stencil(c->quarks[0].space.layout, DOUBLE)->site[parity]};
}

void contract_mesons(struct spectrum *spectrum, const struct contraction *c);
void contract_baryons(struct spectrum *spectrum, const struct contraction *c);

/* It takes memory of its own, so a dry run calls it too. */
void contract_currents(struct spectrum *spectrum, struct contraction *c, const struct gauge *gauge);

#endif
