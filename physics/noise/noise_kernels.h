/* Arguments of the kernels behind physics/noise/estimator.h, which exist in double precision only. Each
 * serves the sites of one parity. */
#ifndef PHYSICS_NOISE_NOISE_KERNELS_H
#define PHYSICS_NOISE_NOISE_KERNELS_H

#include "lib/base/geometry.h"
#include "physics/contractions/contraction_kernels.h"

enum { UNDILUTED = -1, MAX_PIECES = 12 };

/* The part of a hit's noise that one column holds. It is zero elsewhere. */
struct noise_piece {
    int hit;
    int spin, colour, parity; /* each may be UNDILUTED */
    int first[4], last_slice; /* it has the sites first + n spacing, for n >= 0 */
    int momentum[3];          /* it has the factor exp(-i p x) */
};

/* A hit's noise depends on the seed, the hit and the site of the lattice alone. */
struct piece_args {
    struct launch launch;
    struct view out;
    struct geometry geometry;
    const int *site;
    uint64_t seed;
    int roots;        /* 2 or 4 */
    bool links_spins; /* all spins have the same noise */
    int spacing[4];
    struct noise_piece piece[MAX_PIECES];
};

/* A column of the launch is a channel n. With the fields' columns a and b, it gets
 *
 *     sum_a left_a^+ Gamma(n) right_a,   or   sum_ab left_b^+ gamma5 Gamma(n) right_a (Gamma(n) gamma5)_ab.
 *
 * The second is a meson whose four columns are the spins of its source. */
struct bilinear_args {
    struct launch launch;
    struct densities out;
    struct view left, right;
    int columns;
    bool is_meson;
};

struct noise_kernels {
    struct kernel put_pieces, bilinears;
};

#endif
