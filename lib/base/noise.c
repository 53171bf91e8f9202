#include "lib/base/noise.h"

#include <Random123/philox.h>
#include <string.h>

struct noise noise_stream(uint64_t seed, int64_t global_site, uint32_t purpose)
{
    return (struct noise){.key = {(uint32_t)seed, (uint32_t)(seed >> 32)},
                          .counter = {0, purpose, (uint32_t)global_site, (uint32_t)(global_site >> 32)}};
}

double noise_uniform(struct noise *noise)
{
    if (!noise->unused) {
        const philox4x32_key_t key = {{noise->key[0], noise->key[1]}};
        philox4x32_ctr_t counter;
        memcpy(counter.v, noise->counter, sizeof counter.v);
        counter = philox4x32(counter, key);
        memcpy(noise->output, counter.v, sizeof noise->output);
        noise->counter[0]++;
        noise->unused = 4;
    }
    return (noise->output[--noise->unused] + 0.5) * 0x1p-32;
}
