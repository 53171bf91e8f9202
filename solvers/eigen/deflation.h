/* Deflation of CG. Its map is A + shift, and an eigenspace has the lowest pairs (V, L) of A. The correction
 *
 *   V (L + shift)^-1 V^+ r
 *
 * takes those modes out of a residual r, and CG then converges as if the spectrum began above them. */
#ifndef SOLVERS_EIGEN_DEFLATION_H
#define SOLVERS_EIGEN_DEFLATION_H

#include "solvers/eigen/eigenspace.h"

/* The rounding of the inner iteration brings the low modes back, and they hold CG up once the residual has
 * fallen to their level. So a column is deflated again after this fall. docs/eigenspaces.md has the
 * measurements. */
#define DEFLATION_LIFETIME 3e-3

/* One solver's use of an eigenspace. Shifts are by column, and leave out the operator's own offset. */
struct deflation {
    const struct eigenspace *eigenspace;
    double offset;     /* see eigenvalue_offset */
    struct field work; /* in the precision of the vectors */
    struct basis_room room;
    double complex *products, *weights;
};

/* The eigenspace is complete, and outlives it. NULL after any failure, which is this rank's alone. */
struct deflation *deflation_of(struct pool *pool, const struct eigenspace *eigenspace,
                               const struct fermion *exact, int max_columns);

/* Whether it would save iterations. A heavy quark gains nothing, and its tails would have to shed the low
 * modes' rounding. */
bool deflation_helps(const struct deflation *deflation, double shift);

/* The rest is collective. Replaces the residuals in `work` by their corrections. */
int deflation_correct(struct deflation *deflation, const double *shifts, const struct columns *columns);

/* For one source b of norm `norm`, and several shifts. The first sets rest = b - V V^+ b. After that, the
 * second adds the corrections of b to x. Those fields are in double precision. */
int deflation_split(struct deflation *deflation, struct field *rest, const struct field *b, double norm);
void deflation_add_low_parts(struct deflation *deflation, struct field *x, double norm, const double *shifts,
                             const struct columns *columns);

/* The share of low modes that is left in `rest`, roughly. */
double deflation_leak(const struct deflation *deflation);

#endif
