/* A slow and plain Moebius operator, from the formula in dslash/mobius/action.h and the plain Wilson
 * operator. Its arrays are [s][site], over the whole lattice. All that is returned is for free(), and all is
 * collective. */
#ifndef TESTS_PLAIN_MOBIUS_H
#define TESTS_PLAIN_MOBIUS_H

#include "dslash/mobius/mobius.h"
#include "tests/unit/rig.h"

struct plain_mobius {
    struct reference links;
    struct mobius_action action;
};

spinor *random_slices(const struct plain_mobius *mobius, uint64_t seed);

/* constant in + slope S in */
spinor *plain_mix(const struct plain_mobius *mobius, double constant, double slope, const spinor *in);

/* M in */
spinor *plain_mobius_product(const struct plain_mobius *mobius, const spinor *in);

/* |a - b| / |b| */
double distance_of_slices(const struct plain_mobius *mobius, const spinor *a, const spinor *b);

void rig_set_mobius(struct rig *rig, const struct plain_mobius *mobius);

/* A field in double precision whose last column is `in`, and whose others are zero. */
struct field rig_put_slices(struct rig *rig, const spinor *in, int columns);

/* Of the last column of a field in double precision. */
spinor *rig_get_slices(struct rig *rig, const struct field *field);

#endif
