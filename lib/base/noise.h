/* Random numbers that depend on a seed, a global site and a purpose alone, so they are the same on any rank
 * grid and with any threads. The generator is Random123's Philox4x32-10. */
#ifndef LIB_BASE_NOISE_H
#define LIB_BASE_NOISE_H

#include <stdint.h>

struct noise {
    uint32_t key[2], counter[4], output[4];
    int unused;
};

/* Streams with different arguments are independent. */
struct noise noise_stream(uint64_t seed, int64_t global_site, uint32_t purpose);

/* Uniform in the open interval (0, 1), with 32 random bits. */
double noise_uniform(struct noise *noise);

#endif
