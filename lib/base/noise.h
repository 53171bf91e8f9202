/* Random numbers that depend on a seed, a global site and a purpose alone, so they are the same on any rank
 * grid, with any threads and on any device. The generator is Philox4x32-10 (Salmon, Moraes, Dror and Shaw,
 * 2011). */
#ifndef LIB_BASE_NOISE_H
#define LIB_BASE_NOISE_H

#include "lib/base/portable.h"

struct noise {
    uint32_t key[2], counter[4], output[4];
    int unused; /* of the output's words */
};

/* Streams with different arguments are independent. */
INLINE struct noise noise_stream(uint64_t seed, int64_t global_site, uint32_t purpose)
{
    const struct noise noise = {.key = {(uint32_t)seed, (uint32_t)(seed >> 32)},
                                .counter = {0, purpose, (uint32_t)global_site, (uint32_t)(global_site >> 32)},
                                .output = {0},
                                .unused = 0};
    return noise;
}

/* output = the counter, scrambled by ten rounds whose key rises each time. */
INLINE void philox(uint32_t output[4], const uint32_t counter[4], const uint32_t key[2])
{
    uint32_t a = counter[0], b = counter[1], c = counter[2], d = counter[3];
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t of_a = (uint64_t)0xD2511F53U * a, of_c = (uint64_t)0xCD9E8D57U * c;
        a = (uint32_t)(of_c >> 32) ^ b ^ (key[0] + round * 0x9E3779B9U);
        b = (uint32_t)of_c;
        c = (uint32_t)(of_a >> 32) ^ d ^ (key[1] + round * 0xBB67AE85U);
        d = (uint32_t)of_a;
    }
    output[0] = a;
    output[1] = b;
    output[2] = c;
    output[3] = d;
}

/* Uniform in the open interval (0, 1), with 32 random bits. */
INLINE double noise_uniform(struct noise *noise)
{
    if (!noise->unused) {
        philox(noise->output, noise->counter, noise->key);
        noise->counter[0]++;
        noise->unused = 4;
    }
    noise->unused--;
    return (noise->output[noise->unused] + 0.5) * 0x1p-32;
}

#endif
