/* Arguments of the kernel behind lib/fields/advance.h. */
#ifndef LIB_FIELDS_ADVANCE_KERNELS_H
#define LIB_FIELDS_ADVANCE_KERNELS_H

#include "lib/base/su3.h"
#include "lib/device/launch.h"

struct advance_args {
    struct launch launch;
    struct view x, r, p, t, v;
    dcomplex alpha[MAX_COLUMNS], beta[MAX_COLUMNS], omega[MAX_COLUMNS];
    double renewal[MAX_COLUMNS];
};

struct advance_kernels {
    struct kernel advance;
};

#endif
