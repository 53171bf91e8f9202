/* The normal equations N^+ N x = b as two solves with N, which BiCGStab and multigrid do in far fewer
 * iterations than CG needs. It rests on N^+ = gamma5 N gamma5.
 *
 * Each pass solves N^+ y = r and N d = y for the true residual r, and leaves r1 + N^+ r2 of their residuals.
 * The symmetric form is A^-1 S, so it has S^+ y = r and S d = A^2 y with the asymmetric S. */
#ifndef SOLVERS_TWO_STEP_H
#define SOLVERS_TWO_STEP_H

#include "solvers/ladder.h"

/* NULL after any failure, which is this rank's alone. */
struct two_step *two_step_of(struct pool *pool, const struct fermion *exact, enum form form, int max_columns);

/* Collective. Like ladder_improve, with a ladder for N itself. */
int two_step_improve(struct two_step *steps, struct ladder *ladder, struct problem *problem,
                     const struct columns *columns);

#endif
