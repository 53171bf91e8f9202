/* BiCGStab (van der Vorst, 1992), for any linear map N. With a fixed shadow vector w, and rho = w^+ r:
 *
 *   v = N p          alpha = rho / w^+ v
 *   s = r - alpha v
 *   t = N s          omega = t^+ s / t^+ t
 *   x += alpha p + omega s
 *   r = s - omega t  beta = (the new rho / rho) (alpha / omega)
 *   p = r + beta (p - omega v) */
#ifndef SOLVERS_KRYLOV_BICGSTAB_H
#define SOLVERS_KRYLOV_BICGSTAB_H

#include "solvers/krylov/inner.h"

/* NULL after any failure, which is this rank's alone. */
struct inner *bicgstab_of(struct pool *pool, struct linear *linear, int max_columns);

#endif
