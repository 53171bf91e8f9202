/* The recurrence of solvers/krylov/cg.h. */
#ifndef SOLVERS_KRYLOV_CG_KERNELS_H
#define SOLVERS_KRYLOV_CG_KERNELS_H

#include "solvers/krylov/krylov_scalars.h"

struct cg_kernels {
    struct kernel resume, alpha, beta;
};

#endif
