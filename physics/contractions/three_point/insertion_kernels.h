/* Arguments of the kernel that closes a three-point function, which exists in double precision only. */
#ifndef PHYSICS_CONTRACTIONS_THREE_POINT_INSERTION_KERNELS_H
#define PHYSICS_CONTRACTIONS_THREE_POINT_INSERTION_KERNELS_H

#include "physics/contractions/contraction_kernels.h"

enum { GAMMAS = 16 };

/* On one parity, a channel for each n whose bit is set in `gammas`, in rising order:
 *
 *     tr[(gamma5 sequential gamma5)^+ Gamma(n) forward Gamma(source_gamma)]
 *
 * times the edge's sign. */
struct insertion_args {
    struct launch launch;
    struct densities out;
    struct view sequential, forward;
    int gammas, source_gamma;
    struct edge edge;
};

struct insertion_kernels {
    struct kernel insert;
};

#endif
