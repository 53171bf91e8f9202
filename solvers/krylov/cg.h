/* Conjugate gradients, for a positive map N:
 *
 *   v = N p          alpha = |r|^2 / p^+ v
 *   x += alpha p
 *   r -= alpha v     beta = r^+ (r - the old r) / |the old r|^2
 *   p = r + beta p
 *
 * That beta is Polak and Ribiere's, as low precision spoils the orthogonality of successive residuals. */
#ifndef SOLVERS_KRYLOV_CG_H
#define SOLVERS_KRYLOV_CG_H

#include "solvers/krylov/inner.h"

/* NULL after any failure, which is this rank's alone. */
struct inner *cg_of(struct pool *pool, struct linear *positive, int max_columns);

#endif
