/* A problem with shifts, all at once: multi-shift CG on the normal form of an operator. */
#ifndef SOLVERS_SHIFTS_H
#define SOLVERS_SHIFTS_H

#include "solvers/eigen/deflation.h"
#include "solvers/problem.h"

/* With `is_mixed` it ends in single precision. The deflation may be NULL. NULL after any failure, which is
 * this rank's alone. */
struct shifts *shifts_of(struct pool *pool, const struct fermion *exact, enum form form, int parity,
                         bool is_mixed, struct deflation *deflation, int max_shifts);

/* Collective. Brings the listed columns of x from zero to near their tolerances, and leaves the verdicts to a
 * stage of plain CG. */
int shifts_approach(struct shifts *shifts, struct problem *problem, const struct columns *columns);

#endif
