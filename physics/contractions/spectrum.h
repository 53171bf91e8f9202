/* Two-point functions of hadrons, with the channels and signs of Chroma's HADRON_SPECTRUM. */
#ifndef PHYSICS_CONTRACTIONS_SPECTRUM_H
#define PHYSICS_CONTRACTIONS_SPECTRUM_H

#include "lib/fields/gauge.h"
#include "physics/contractions/contraction.h"

/* Collective. A meson is a quark of the propagator `first` and an antiquark of `second`; a baryon has `first`
 * twice. The result lives in `pool`. Only currents need the links. Staggered quarks give only the mesons of
 * physics/contractions/staggered_mesons.h. */
int measure_spectrum(struct spectrum *spectrum, struct pool *pool, const struct spectrum_plan *plan,
                     const struct field *first, const struct field *second, const struct gauge *gauge,
                     struct domain *domain);

#endif
