/* The Moebius domain-wall operator, as in Chroma and Grid. A site has a spinor for each slice s = 0 .. Ls - 1
 * of the fifth dimension. P+ keeps the spins 0 and 1, and P- the others.
 *
 *   (S psi)_s = P- psi_(s+1) + P+ psi_(s-1),   with psi_Ls = -mass psi_0 and psi_(-1) = -mass psi_(Ls-1)
 *   M         = D_W B + 1 - S,                 B = b + c S
 *
 * D_W = d - K_W is the Wilson operator at the mass -M5. So M = A - K, with
 *
 *   A = d B + 1 - S,   K = K_W B
 *
 * and B is the R that struct fermion folds away. Shamir's operator has b = 1 and c = 0. */
#ifndef DSLASH_MOBIUS_ACTION_H
#define DSLASH_MOBIUS_ACTION_H

#include "dslash/wilson/action.h"

enum { LEAST_SLICES = 4, MAX_SLICES = 64 };

/* All that a Wilson action lacks of it. */
struct walls {
    int slices;
    double m5, b, c;
};

struct mobius_action {
    struct action wilson; /* with the quark's mass, and with no clover term, twist or open time */
    struct walls walls;
};

#endif
