/* The recurrence of solvers/krylov/bicgstab.h. */
#ifndef SOLVERS_KRYLOV_BICGSTAB_KERNELS_H
#define SOLVERS_KRYLOV_BICGSTAB_KERNELS_H

#include "solvers/krylov/krylov_scalars.h"

/* The second sums of an iteration are those of s, and then those of t. */
enum { SUMS_OF_S = SUM_PROBE + 2, SUMS_OF_T = SUM_OUT_X + 2 };

struct bicgstab_kernels {
    struct kernel resume, alpha, beta;
};

#endif
