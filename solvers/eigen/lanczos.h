/* Block Lanczos with thick restarts, on the filter p(A). Its basis is orthonormal, and has three parts:
 *
 *   | locked: eigenvectors | active: V | the next block Q | free
 *   0                    locked       size          size + block
 *
 * They obey p(A) V = V H + Q R, apart from terms along the locked vectors, where H = V^+ p(A) V. A step makes
 * Q active, and finds the next. A restart keeps only the Ritz vectors of the largest gains. */
#ifndef SOLVERS_EIGEN_LANCZOS_H
#define SOLVERS_EIGEN_LANCZOS_H

#include "lib/fields/bases/shared_basis.h"
#include "solvers/eigen/chebyshev.h"
#include "solvers/eigen/lapack.h"

/* With the basis and H, this is all that a later run needs to go on. */
struct lanczos_state {
    struct filter filter;
    int locked, size;
    int coupled; /* but for rounding, p(A) Q has no part along the vectors before this one */
    int draws;   /* of noise so far */
};

/* Matrices are stored by columns. */
struct lanczos {
    struct lanczos_state state;
    struct shared_basis basis;
    int block;
    double complex *h; /* its upper triangle, with `basis.length` numbers from one column to the next */

    /* From lanczos_find_ritz_pairs, by falling gain: */
    double *gains, *residuals; /* of p(A) */
    double complex *ritz;      /* the eigenvectors of H */

    double complex r[MAX_COLUMNS * MAX_COLUMNS]; /* its columns of the latest active block */
    double complex *products, *weights;
    struct basis_room room;
    struct lapack lapack;
    struct field work[2];
};

/* Extends `head` to `length` vectors. Failures are this rank's alone, to be agreed on by the caller. */
void lanczos_create(struct lanczos *lanczos, struct pool *pool, struct comm *comm,
                    const struct shared_basis *head, int length, int block);

/* The rest is collective. */

/* Forgets the active vectors, and takes noise for Q. */
int lanczos_begin(struct lanczos *lanczos);

static inline bool lanczos_has_room(const struct lanczos *lanczos)
{
    return lanczos->state.size + 2 * lanczos->block <= lanczos->basis.length;
}

/* A step that the map's watch cancels changes nothing. */
int lanczos_step(struct lanczos *lanczos, struct hermitian *map);

/* After a step. */
int lanczos_find_ritz_pairs(struct lanczos *lanczos);

/* After that. The first `kept` Ritz vectors become the active ones. */
void lanczos_restart(struct lanczos *lanczos, int kept);

#endif
