/* Arguments of the kernels behind physics/contractions/spectrum.h, which exist in double precision only.
 * Quarks are propagators on one parity. Densities are [local site][channel]. */
#ifndef PHYSICS_CONTRACTIONS_CONTRACTION_KERNELS_H
#define PHYSICS_CONTRACTIONS_CONTRACTION_KERNELS_H

#include "lib/base/geometry.h"
#include "lib/base/su3.h"
#include "lib/device/launch.h"

enum { MESONS = 16, BARYONS = 17, MAX_TRACES = 8 };

typedef struct {
    dcomplex e[4][4];
} spin_matrix;

struct densities {
    dcomplex *values;
    int channels;
    const int *site; /* of the parity's items and lanes */
};

/* The sites whose link leaves the lattice, and so has its boundary's `sign`. Their local number divided by
 * `stride` leaves the remainder `place` modulo `extent`. With an extent of 0 there are none. */
struct edge {
    int stride, extent, place;
    double sign;
};

INLINE struct edge edge_at(const struct geometry *geometry, int mu, int coordinate, double sign)
{
    const struct edge edge = {.stride = box_stride(geometry->local, mu),
                              .extent = geometry->local[mu],
                              .place = coordinate - geometry->origin[mu],
                              .sign = sign};
    return edge;
}

INLINE double sign_on_site(const struct edge *edge, int site)
{
    return edge->extent && site / edge->stride % edge->extent == edge->place ? edge->sign : 1;
}

/* A column is a channel: tr[(gamma5 antiquark gamma5)^+ Gamma(sink) quark Gamma(source)], times the edge's
 * sign. */
struct meson_args {
    struct launch launch;
    struct densities out;
    struct edge edge;
    struct view quark, antiquark;
    int sink[MESONS], source[MESONS];
};

/* A column is a channel: tr[antiquark^+ quark] of staggered quarks, times (-1)^(x_mu - origin_mu) for each
 * bit mu of its `alternates`. */
struct staggered_meson_args {
    struct launch launch;
    struct densities out;
    struct view quark, antiquark;
    struct geometry geometry;
    int origin[4];
    int alternates[MESONS];
};

/* A channel gains direct tr[projector c tr_spin(D)] + exchange tr[projector c D]. */
struct baryon_trace {
    spin_matrix projector;
    double direct, exchange;
    int channel;
};

/* The diquark is D_{st}^{nk} = eps_ijk eps_lmn (a source)_{rs}^{il} (sink b)_{rt}^{jm}, with spins r,
 * s, t. */
struct baryon_args {
    struct launch launch;
    struct densities out;
    struct view a, b, c;
    spin_matrix sink, source;
    bool begins; /* the densities are zero before */
    int traces;
    struct baryon_trace trace[MAX_TRACES];
};

/* The sum along one axis, with an item for each entry of `out`:
 *
 *   out[outer][inner][wave][channel] = sum_x phases[x][wave] in[outer][x][inner][stem[wave]][channel] */
struct fourier_args {
    struct launch launch;
    const dcomplex *in, *phases;
    dcomplex *out;
    const int *stem;
    int extent, inners, waves, stems, channels; /* the ranges of the indices */
};

struct contraction_kernels {
    struct kernel mesons, staggered_mesons, baryons, fourier;
};

#endif
