/* A coarse operator from the one above it. */
#ifndef SOLVERS_MULTIGRID_GALERKIN_H
#define SOLVERS_MULTIGRID_GALERKIN_H

#include "dslash/coarse/coarse.h"
#include "solvers/multigrid/aggregates.h"

/* Collective. coarse = R fine P. `room` is a field of the finer level with MAX_COLUMNS columns, and is
 * overwritten. */
int galerkin_product(struct coarse *coarse, const struct fermion *fine, const struct aggregates *aggregates,
                     const struct field *room);

#endif
