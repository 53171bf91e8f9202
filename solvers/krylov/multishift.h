/* Multi-shift CG (Jegerlehner, hep-lat/9612014): (N + shift) x = b for several shifts, from the products that
 * CG needs for the positive map N alone. Each shift is a column of x, and its residual stays parallel to CG's
 * r:
 *
 *   fall = 1 / (1 + alpha shift + alpha (the old beta / the old alpha) (1 - the old fall))
 *   zeta *= fall                     its residual is zeta r
 *   x += alpha fall p_shift
 *   p_shift = zeta r + beta fall^2 p_shift
 *
 * A reliable update would part the residuals. So it begins in double precision, and goes over to single when
 * the rest of the way is short enough for that. It measures no true residual: the caller checks each shift,
 * and refines those that have just missed. */
#ifndef SOLVERS_KRYLOV_MULTISHIFT_H
#define SOLVERS_KRYLOV_MULTISHIFT_H

#include "dslash/linear.h"

/* `wide` is in double precision, and `narrow` is NULL or the same map in single. Both are for one column.
 * NULL after any failure, which is this rank's alone. */
struct multishift *multishift_of(struct pool *pool, struct linear *wide, struct linear *narrow,
                                 int max_shifts);

struct shifted_problem {
    struct field *x;       /* zero before */
    const struct field *b; /* one column */
    double source_norm;
    double shift[MAX_COLUMNS], tolerance[MAX_COLUMNS]; /* no shift is negative */
    int max_iterations;
    /* Called every few iterations, with the largest residual over |b|. */
    void (*report)(void *user, int iterations, double residual);
    void *user;

    int iterations[MAX_COLUMNS]; /* the result */
};

/* Collective. Brings the listed columns of x near to their tolerances, or stops at a cancellation (struct
 * domain). */
int multishift_run(struct multishift *multishift, struct shifted_problem *problem,
                   const struct columns *columns);

#endif
