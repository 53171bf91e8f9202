/* Chroma's generator multiplies its state s by a, modulo 2^47. In one draw over a lattice of V sites, site n
 * gets s a^(n + 1), and s becomes s a^(V + 1). */
#ifndef PHYSICS_GAUGE_CHROMA_RANDOM_H
#define PHYSICS_GAUGE_CHROMA_RANDOM_H

#include "lib/base/portable.h"

/* The numbers of one site. */
struct chroma_random {
    uint64_t next, step;
};

/* a^exponent modulo 2^64, which 2^47 divides. */
INLINE uint64_t chroma_multiplier_power(uint64_t exponent)
{
    const uint64_t multiplier = ((1222ULL * 4096 + 1498) * 4096 + 712) * 4096 + 1645;
    uint64_t power = 1;
    for (uint64_t square = multiplier; exponent; exponent /= 2, square *= square)
        power *= exponent & 1 ? square : 1;
    return power;
}

/* `step` is a^(V + 1). */
INLINE struct chroma_random chroma_random_at(uint64_t seed, int64_t global_site, uint64_t step)
{
    const struct chroma_random random = {.next = seed * chroma_multiplier_power(global_site + 1),
                                         .step = step};
    return random;
}

/* From 0 to 1. Chroma builds the number from 12-bit digits, rounding to single precision at each. */
INLINE double chroma_draw(struct chroma_random *random)
{
    const uint64_t state = random->next & ((1ULL << 47) - 1);
    random->next *= random->step;
    float value = 0;
    for (int shift = 0; shift < 48; shift += 12)
        value = (float)(state >> shift & 4095) + value / 4096;
    return value / 2048;
}

#endif
