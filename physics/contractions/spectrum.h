/* Two-point functions of hadrons, with the channels and signs of Chroma's HADRON_SPECTRUM. */
#ifndef PHYSICS_CONTRACTIONS_SPECTRUM_H
#define PHYSICS_CONTRACTIONS_SPECTRUM_H

#include "lib/fields/gauge.h"
#include "lib/fields/layout.h"
#include "physics/contractions/momenta.h"
#include "physics/quarks/propagator.h"

enum { VECTOR_CURRENTS = 9, CURRENTS = VECTOR_CURRENTS + 2, NUCLEON = 9, ALL_BARYONS = (1 << BARYONS) - 1 };

struct spectrum_plan {
    bool mesons, currents;
    int baryons;        /* bit n asks for Chroma's baryon_num n */
    bool time_reversal; /* averages each baryon with its mirror image, if the boundary is 1 or -1 */
    int max_momentum2;
    bool average_momenta;
    struct symmetry symmetry; /* of that average */
    struct frame frame;
    int boundary; /* the quarks' sign along the frame's direction */
};

/* Correlators are [channel][momentum][t], with t counted from the source. Those not asked for are NULL. */
struct spectrum {
    int slices;
    struct momenta momenta;
    dcomplex *mesons, *baryons;
    int baryon_count, baryon_number[BARYONS];
    double *currents; /* at rest: the vector ones, then the axial ones */
};

/* Collective. A meson is a quark of `first` and an antiquark of `second`; a baryon has `first` twice. The
 * result lives in `pool`. Only currents use the links. */
int measure_spectrum(struct spectrum *spectrum, struct pool *pool, const struct spectrum_plan *plan,
                     const struct propagator *first, const struct propagator *second,
                     const struct gauge *gauge, struct domain *domain, const struct layout *layout);

#endif
