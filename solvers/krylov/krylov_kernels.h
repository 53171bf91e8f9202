/* Arguments of the kernel that ends an iteration. */
#ifndef SOLVERS_KRYLOV_KRYLOV_KERNELS_H
#define SOLVERS_KRYLOV_KRYLOV_KERNELS_H

#include "lib/base/su3.h"
#include "lib/device/launch.h"

/* In one pass:  x += alpha p + omega r;  r -= omega t;  p = beta (p - omega v) + renewal r.
 * CG has no t and v, and no omega; its shifts share an r of one column. `x` is in single precision where the
 * others are in 16 bits. */
struct advance_args {
    struct launch launch;
    struct view x, r, p, t, v;
    dcomplex alpha[MAX_COLUMNS], beta[MAX_COLUMNS], omega[MAX_COLUMNS];
    double renewal[MAX_COLUMNS];
};

struct krylov_kernels {
    struct kernel advance;
};

#endif
