/* What a spectrum is asked for, what it holds, and the work space of the contractions that fill it. */
#ifndef PHYSICS_CONTRACTIONS_CONTRACTION_H
#define PHYSICS_CONTRACTIONS_CONTRACTION_H

#include "lib/fields/field.h"
#include "physics/contractions/momenta.h"

enum { VECTOR_CURRENTS = 9, CURRENTS = VECTOR_CURRENTS + 2, NUCLEON = 9, ALL_BARYONS = (1 << BARYONS) - 1 };

/* U_mu has the factor exp(i pi phases[mu] / extent), and boundary[mu] where it leaves the lattice. */
struct link_factors {
    double boundary[4], phases[4];
};

struct spectrum_plan {
    bool mesons, currents;
    bool has_only_pion;     /* of the mesons; for staggered quarks */
    int baryons;            /* bit n asks for Chroma's baryon_num n */
    bool has_own_antiquark; /* the second propagator serves mesons alone, and baryons have the first three
                               times */
    bool time_reversal;     /* averages each baryon with its mirror image, if the boundary is 1 or -1 */
    struct momentum_set momenta;
    bool average_momenta;
    struct symmetry symmetry; /* of that average */
    struct frame frame;
    int boundary; /* the quarks' sign along the frame's direction */
    /* Of each propagator's action, for the currents with a link. Chroma's currents have none. */
    bool has_link_factors;
    struct link_factors link_factors[2];
};

/* Correlators are [channel][momentum][t], with t counted from the source. Those not asked for are NULL. */
struct spectrum {
    int slices;
    struct momenta momenta;
    dcomplex *mesons, *baryons;
    int first_meson; /* the number of the first that it has; the others follow */
    int baryon_count, baryon_number[BARYONS];
    double *currents; /* at rest: the vector ones, then the axial ones */
};

static inline int meson_count(const struct spectrum *spectrum)
{
    return MESONS - spectrum->first_meson;
}

struct contraction {
    const struct spectrum_plan *plan;
    struct domain *domain;
    const struct field *first, *second; /* propagators; they may be the same */
    dcomplex *densities;                /* on the device, with room for BARYONS channels */
    dcomplex *spare;                    /* on the host, with room for all baryons' correlators */
};

static inline struct densities densities_of(const struct contraction *c, int channels, int parity)
{
    return (struct densities){.values = c->densities,
                              .channels = channels,
                              .site = layout_stencil(c->first->space.layout, DOUBLE)->site[parity]};
}

#endif
