/* A team is a few of a GPU's threads that add up their numbers. They have consecutive items, from a multiple
 * of TEAM on, and one column. No launch shape changes that, so none changes the bits of their sum. */
#ifndef LIB_DEVICE_TEAM_H
#define LIB_DEVICE_TEAM_H

#include "lib/base/portable.h"

/* So many words of four bytes fill a sector of a GPU's memory. */
enum { TEAM = 8 };

#ifdef GPU_LAYOUT
/* Adds up `count` numbers over the team: 1, 2, 4 or 8. Member m gets the sum of number m % count, whose bits
 * do not depend on the count. While it has enough of them, a member keeps half and passes its partner the
 * others. Each thread of the warp that has an item must call this. */
INLINE float team_sums(float *numbers, int count)
{
    UNROLL
    for (int distance = TEAM / 2; distance > 0; distance /= 2) {
        const bool is_upper = threadIdx.x & distance;
        UNROLL
        for (int i = 0; i < TEAM / 2; i++) {
            if (i >= distance || i >= count)
                continue;
            const float lower = numbers[i], upper = count > distance ? numbers[i + distance] : lower;
            const float passed = __shfl_xor_sync(0xffffffffU, is_upper ? lower : upper, distance);
            numbers[i] = (is_upper ? upper : lower) + passed;
        }
    }
    return numbers[0];
}

INLINE float team_sum(float number)
{
    return team_sums(&number, 1);
}
#endif

#endif
