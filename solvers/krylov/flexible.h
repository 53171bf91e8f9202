/* Flexible GMRES as an inner iteration. Each run is one cycle, so it restarts from the true residual when its
 * basis is full, or its precision used up. */
#ifndef SOLVERS_KRYLOV_FLEXIBLE_H
#define SOLVERS_KRYLOV_FLEXIBLE_H

#include "solvers/krylov/inner.h"

/* `length` is at most MAX_GMRES_LENGTH. NULL after any failure, which is this rank's alone. */
struct inner *flexible_gmres_of(struct pool *pool, struct linear *linear,
                                struct preconditioner preconditioner, int length, int max_columns);

#endif
