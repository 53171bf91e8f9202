/* The gamma matrices of the DeGrand-Rossi basis, in which gamma5 = diag(1, 1, -1, -1). Row s of gamma_mu has
 * one entry, i^gamma_turns, in column gamma_partner.
 *
 *       gamma_0         gamma_1         gamma_2         gamma_3
 *     .  .  .  i      .  .  . -1      .  .  i  .      .  .  1  .
 *     .  .  i  .      .  .  1  .      .  .  . -i      .  .  .  1
 *     . -i  .  .      .  1  .  .     -i  .  .  .      1  .  .  .
 *    -i  .  .  .     -1  .  .  .      .  i  .  .      .  1  .  .
 */
#ifndef DSLASH_GAMMA_H
#define DSLASH_GAMMA_H

#include "lib/base/portable.h"

INLINE int gamma_partner(int mu, int spin)
{
    return mu < 2 ? 3 - spin : spin ^ 2;
}

/* For the rows 0 and 1. */
INLINE int upper_turns(int mu, int spin)
{
    if (mu == 0)
        return 1;
    if (mu == 1)
        return spin == 0 ? 2 : 0;
    if (mu == 2)
        return spin == 0 ? 1 : 3;
    return 0;
}

/* From 0 to 3. The matrices are Hermitian, so a lower row turns back what its partner turns. */
INLINE int gamma_turns(int mu, int spin)
{
    return spin < 2 ? upper_turns(mu, spin) : -upper_turns(mu, gamma_partner(mu, spin)) & 3;
}

/* The same for Chroma's Gamma(n), the product in rising order of the gamma_mu whose bit mu is set in n. */
INLINE int product_partner(int n, int spin)
{
    for (int mu = 0; mu < 4; mu++)
        if (n >> mu & 1)
            spin = gamma_partner(mu, spin);
    return spin;
}

INLINE int product_turns(int n, int spin)
{
    int turns = 0;
    for (int mu = 0; mu < 4; mu++) {
        if (n >> mu & 1) {
            turns += gamma_turns(mu, spin);
            spin = gamma_partner(mu, spin);
        }
    }
    return turns;
}

#endif
