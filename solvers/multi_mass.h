/* Multi-mass CG, for an action with a square (struct fermion_ops). M_n = A_n - K differ in the number A_n
 * alone, and M_n^+ = A_n + K. For the part of a source b on one parity,
 *
 *   (M_n^+ M_n) y_n = b      by multi-shift CG, with the shifts A_n^2 - A^2 on the square of the given
 * operator; x_n = M_n^+ y_n          which leaves M_n x_n = b the same residual.
 *
 * It measures no true residual, so the x_n are guesses for a solver. */
#ifndef SOLVERS_MULTI_MASS_H
#define SOLVERS_MULTI_MASS_H

#include "solvers/solver.h"

struct multi_mass_plan {
    int parity;
    int count;                    /* of masses */
    double diagonal[MAX_COLUMNS]; /* A_n; none is less than the operator's */
    /* Of these it takes the tolerance, the limit of iterations, the precision and the monitor. */
    struct solver_options options;
};

/* NULL after any failure, which is this rank's alone. */
struct multi_mass *multi_mass_of(struct pool *pool, const struct fermion *exact,
                                 const struct multi_mass_plan *plan);

/* Collective. Finds the y_n for the first column of `source`. After CANCELLED they are what it had so far. */
int multi_mass_run(struct multi_mass *multi_mass, const struct field *source);

/* Collective. Adds x_n to the first column of `x`, and returns the iterations that it took. */
int multi_mass_add_solution(struct multi_mass *multi_mass, int n, struct field *x);

#endif
