/* The gamma matrices of the DeGrand-Rossi basis, in which gamma5 = diag(1, 1, -1, -1). Row s of gamma_mu has
 * one entry, i^gamma_turns, in column gamma_partner. */
#ifndef DSLASH_GAMMA_H
#define DSLASH_GAMMA_H

#include "lib/base/portable.h"

INLINE int gamma_partner(int mu, int spin)
{
    return mu < 2 ? 3 - spin : spin ^ 2;
}

INLINE int gamma_turns(int mu, int spin)
{
    const int upper = spin < 2 ? spin : gamma_partner(mu, spin);
    const int turns = mu == 0 ? 1 : mu == 1 ? 2 - 2 * upper : mu == 2 ? 1 + 2 * upper : 0;
    return spin < 2 ? turns : -turns & 3; /* Hermitian */
}

/* The same for Chroma's Gamma(n), the product in rising order of the gamma_mu whose bit mu is set in n. */
INLINE int product_partner(int n, int spin)
{
    for (int mu = 0; mu < 4; mu++)
        spin = n >> mu & 1 ? gamma_partner(mu, spin) : spin;
    return spin;
}

INLINE int product_turns(int n, int spin)
{
    int turns = 0;
    for (int mu = 0; mu < 4; mu++)
        turns += n >> mu & 1 ? gamma_turns(mu, product_partner(n % (1 << mu), spin)) : 0;
    return turns;
}

#endif
