/* Multi-shift CG (Jegerlehner, hep-lat/9612014): (N^+ N + shift) x = b for all shifts, from the products
 * that the smallest one needs.
 *
 * A reliable update would part the shifts' residuals, which must stay parallel. So it begins in double
 * precision, and goes over to single when the rest of the way is short enough for that. It leaves the
 * verdicts to a stage of plain CG, which checks each shift and refines those that have just missed. */
#ifndef SOLVERS_KRYLOV_MULTISHIFT_H
#define SOLVERS_KRYLOV_MULTISHIFT_H

#include "solvers/problem.h"

/* The vectors in one precision, each with the operator's parts. */
struct shifted_vectors {
    struct schur schur;
    struct field r[2], p[2], t[2], v[2]; /* of the smallest shift */
    struct field directions[2];          /* a column for each shift */
};

/* It points into itself, so it must not move. */
struct multishift {
    struct pool pool;
    struct dirac inner;
    bool mixed;
    struct shifted_vectors wide, narrow;
    struct field corrections[2]; /* in single precision */
};

/* Failures are this rank's alone, to be agreed on by the caller. */
void multishift_create(struct multishift *multishift, const struct dirac *exact, enum form form, bool mixed,
                       int max_shifts);
void multishift_destroy(struct multishift *multishift);

/* Collective. Brings the listed columns of x from zero to near their tolerances. */
int multishift_run(struct multishift *multishift, struct problem *problem, const struct columns *columns);

#endif
