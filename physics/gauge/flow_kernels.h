/* Arguments of the kernel behind physics/gauge/flow.h. Its items are those of gauge_launch, and its columns
 * the four directions. */
#ifndef PHYSICS_GAUGE_FLOW_KERNELS_H
#define PHYSICS_GAUGE_FLOW_KERNELS_H
#include "lib/fields/gauge.h"

/* The real numbers of a traceless anti-Hermitian matrix. */
enum { GENERATOR_WORDS = 8 };

/* X = of_force Z(in) + of_exponent X, and out = exp(X) in. */
struct flow_stage_args {
    struct launch launch;
    struct gauge in, out;
    struct view exponents;        /* X */
    double of_force, of_exponent; /* X is not read if the second is 0 */
    int toward, moving;           /* bits: the directions that staples turn to, and whose links change */
};

struct flow_kernels {
    struct kernel flow_stage;
};

#endif
