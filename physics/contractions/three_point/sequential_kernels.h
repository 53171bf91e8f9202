/* Arguments of the kernels that make sequential sources, which exist in double precision only. They write the
 * twelve columns of one parity, expect zeros there, and leave items alone that have no site on the slice. */
#ifndef PHYSICS_CONTRACTIONS_THREE_POINT_SEQUENTIAL_KERNELS_H
#define PHYSICS_CONTRACTIONS_THREE_POINT_SEQUENTIAL_KERNELS_H

#include "lib/base/geometry.h"
#include "physics/contractions/contraction_kernels.h"

/* A quark's sink spin r and source spin s have the number 4 r + s. */
enum { SPIN_PAIRS = 16 };

/* weight eps_ijk eps_lmn first^{il} second^{jm}, in these pairs of spins */
struct diquark_term {
    dcomplex weight;
    int first, second;
    int padding[2]; /* keeps the weights of an array aligned */
};

struct sequential_args {
    struct launch launch;
    struct view out, first, second;
    struct geometry geometry;
    const int *site;

    /* On that slice the source has the factor sign exp(2 pi i momentum (x - origin) / extent). */
    int direction, slice;
    int momentum[4], origin[4];
    double sign;

    /* A meson's is `left` times `first`, and then times gamma5 if asked. */
    spin_matrix left;
    bool ends_in_gamma5;

    /* A baryon's entry with the spins n and the colours (k, n) is the complex conjugate of the sum of the
     * terms from first_term[n] to before first_term[n + 1]. */
    const struct diquark_term *terms;
    int first_term[SPIN_PAIRS + 1];
};

struct sequential_kernels {
    struct kernel meson, baryon;
};

#endif
