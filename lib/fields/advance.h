/* The updates that end an iteration of CG or BiCGStab, in one pass over the fields. */
#ifndef LIB_FIELDS_ADVANCE_H
#define LIB_FIELDS_ADVANCE_H

#include "lib/fields/advance_kernels.h"
#include "lib/fields/algebra.h"

/* x += alpha p + omega r
 * r -= omega t
 * p  = beta (p - omega v) + renewal r
 *
 * It covers the sites of `p`. CG has no t and v, and no omega. An r of one column serves all, as for the
 * shifts of multi-shift CG. `x` is in single precision where the others are in 16 bits. */
struct advance {
    struct field *x, *r, *p;
    const struct field *t, *v;
    const struct advance_weights *weights; /* by column, in device memory */
};

void field_advance(const struct advance *advance, const struct columns *columns);

#endif
