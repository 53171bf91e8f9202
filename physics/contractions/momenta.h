/* Sums of densities over the slices of the lattice, with the weight exp(+i p (x - origin)).
 *
 * They are taken along one axis of the slice after the other. So a GPU has a thread for each row, and waves
 * that agree in their first components share the first sums. */
#ifndef PHYSICS_CONTRACTIONS_MOMENTA_H
#define PHYSICS_CONTRACTIONS_MOMENTA_H

#include "comms/domain.h"
#include "lib/device/pool.h"
#include "physics/contractions/contraction_kernels.h"

enum { MAX_MOMENTUM2 = 100, MAX_LISTED_MOMENTA = 64 };

/* The momenta that are asked for: those of a list or, if that is empty, all up to a square. */
struct momentum_set {
    int max_square;
    int count, listed[3 * MAX_LISTED_MOMENTA]; /* three components each; the rest is zero */
    int centre[3];                             /* is added to each; only where none are averaged */
};

/* Where a hadron starts. */
struct frame {
    int direction, slice; /* it decays along that direction, from that slice on */
    int origin[4];
};

/* The signs and orders of a momentum's components that give equal correlators, by direction of the lattice.
 * All zero allows all of them. */
struct symmetry {
    int family[4];      /* the components along directions of one family may change places */
    bool keeps_sign[4]; /* or else that component may change its sign */
};

/* Momenta are three integers, along the directions of a slice and in units of 2 pi / extent. They stand in
 * the order of their list, or else in Chroma's. With averaging, each is the mean of all that a symmetry
 * relates to it. */
struct momenta {
    int count, (*momentum)[3];
    struct frame frame;
    struct domain *domain;
    int wave_count;
    struct wave *waves;
    struct fourier_args along_axis[3];
    dcomplex *host_sums;
};

/* For up to BARYONS channels. `average` may be NULL. Failures are this rank's alone, to be agreed on by the
 * caller. */
void momenta_of_set(struct momenta *momenta, struct pool *pool, const struct momentum_set *set,
                    const struct symmetry *average, const struct frame *frame, struct domain *domain);

/* The same for all momenta up to a square. */
void momenta_create(struct momenta *momenta, struct pool *pool, int max_square,
                    const struct symmetry *average, const struct frame *frame, struct domain *domain);

/* Collective. out is [channel][momentum][t], with t counted from the frame's slice. */
void momenta_project(struct momenta *momenta, dcomplex *out, dcomplex *densities, int channels);

const struct contraction_kernels *contraction_kernels_of(const struct domain *domain);

#endif
