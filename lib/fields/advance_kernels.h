/* Arguments of the kernel behind lib/fields/advance.h. */
#ifndef LIB_FIELDS_ADVANCE_KERNELS_H
#define LIB_FIELDS_ADVANCE_KERNELS_H

#include "lib/base/su3.h"
#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

struct advance_weights {
    dcomplex alpha, beta, omega;
    double renewal;
};

struct advance_args {
    struct launch launch;
    struct view x, r, p, t, v;
    const struct advance_weights *weights;
};

struct advance_kernels {
    struct kernel advance[QUARK_KINDS];
};

#endif
