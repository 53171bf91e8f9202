/* Small eigenproblems on the host, by LAPACK. Rank 0 solves them and tells the others, since the ranks must
 * go on with the same bits, which a threaded library does not promise. */
#ifndef SOLVERS_EIGEN_LAPACK_H
#define SOLVERS_EIGEN_LAPACK_H

#include "comms/comm.h"
#include "lib/device/pool.h"

#include <complex.h>

/* Work space for matrices of up to `order` rows. */
struct lapack {
    struct comm *comm;
    int order;
    double complex *work;
    double *real_work;
    int *integer_work;
};

struct lapack lapack_create(struct pool *pool, struct comm *comm, int order);

/* Collective. Reads the upper triangle of a Hermitian matrix that is stored by columns, and replaces the
 * matrix by its eigenvectors. The values rise. */
int diagonalise(const struct lapack *lapack, int order, double complex *matrix, double *values);

/* Collective. The same for a real tridiagonal matrix, of any order. The values replace its diagonal, and the
 * squares of the eigenvectors' first components replace the `order` numbers beside that. */
int diagonalise_tridiagonal(struct comm *comm, int order, double *diagonal, double *beside);

#endif
