/* Columns of (4 mass^2 - D^2) y = b on one parity, with copies of b and y on the host in double precision.
 * All functions but the last are collective.
 *
 * MILC has two measures of the residual r:
 *
 *   resid      |r| / |b|
 *   relresid   the root of the mean over the sites of |r(x)|^2 / |y(x)|^2, which counts as 1 where y(x) = 0
 */
#ifndef QUIVER_MILC_BATCH_H
#define QUIVER_MILC_BATCH_H

#include "context.h"

struct column {
    double *b, *y, *r;
    int iterations;
    /* As last measured: */
    double source_norm, solution_norm, resid, relresid;
    double open_norm; /* of r on the sites that quiver_batch_measure calls open */
};

struct batch {
    const qv_operator *massless;
    double mass;
    int parity; /* MILC's EVEN or ODD */
    int count;
    size_t reals; /* of each array */
    struct column columns[QV_MAX_COLUMNS];
    qv_field *out, *in; /* work space */
};

/* The caller has set the members up to `count`. All numbers start as zero. */
void quiver_batch_open(struct batch *batch);
void quiver_batch_close(struct batch *batch);

/* Measures each column. A site is open if |r(x)| > site_bound |y(x)|, and r is kept on those sites alone. */
void quiver_batch_measure(struct batch *batch, double site_bound);

/* Improves y until resid meets the tolerance, or no more can be done, and sets resid. Returns whether y has
 * changed. */
bool quiver_batch_solve(struct batch *batch, double tolerance, int max_iterations);

/* Adds to y the solution for the r that was kept, to this tolerance. */
void quiver_batch_correct(struct batch *batch, double tolerance, int max_iterations);

/* From zero, for the first column's b, with a shift for each column and a mass of 0. Sets resid. */
void quiver_batch_solve_shifted(struct batch *batch, const double *shifts, const double *tolerances,
                                int max_iterations);

/* The batch's sites of one of MILC's fields. */
Real *quiver_batch_sites(const struct batch *batch, su3_vector *field);

#endif
