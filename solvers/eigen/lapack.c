#include "solvers/eigen/lapack.h"

#include <math.h>
#include <stdlib.h>

/* Fortran's interface, with the lengths of the texts at the end. */
void zheevd_(const char *job, const char *triangle, const int *order, double complex *matrix,
             const int *stride, double *values, double complex *work, const int *work_count,
             double *real_work, const int *real_count, int *integer_work, const int *integer_count, int *info,
             size_t job_length, size_t triangle_length);
void dstev_(const char *job, const int *order, double *diagonal, double *beside, double *vectors,
            const int *stride, double *work, int *info, size_t job_length);

/* As zheevd's manual asks, with room for its blocked steps. */
static int complex_count(int order)
{
    return order * (order + 130) + 8192;
}

static int real_count(int order)
{
    return 1 + 5 * order + 2 * order * order;
}

static int integer_count(int order)
{
    return 3 + 5 * order;
}

struct lapack lapack_create(struct pool *pool, struct comm *comm, int order)
{
    struct lapack lapack = {.comm = comm, .order = order};
    if (comm->rank == 0) {
        lapack.work = pool_take(pool, HOST_MEMORY, complex_count(order) * sizeof *lapack.work);
        lapack.real_work = pool_take(pool, HOST_MEMORY, real_count(order) * sizeof *lapack.real_work);
        lapack.integer_work = pool_take(pool, HOST_MEMORY, integer_count(order) * sizeof(int));
    }
    return lapack;
}

/* LAPACK may never return from numbers that are not finite, or end the program. */
static bool can_solve(const struct comm *comm, const double *numbers, size_t count)
{
    if (comm->rank != 0 || comm->status->code)
        return false;
    for (size_t n = 0; n < count; n++)
        if (!isfinite(numbers[n]))
            return !status_fail(comm->status, NOT_CONVERGED, "the eigensolver has met NaN or infinity");
    return true;
}

static int agree_on_outcome(struct comm *comm, const char *routine, int info)
{
    if (info)
        status_fail(comm->status, NOT_CONVERGED, "LAPACK's %s has failed with the code %d", routine, info);
    return comm_agree(comm);
}

int diagonalise(const struct lapack *lapack, int order, double complex *matrix, double *values)
{
    struct comm *comm = lapack->comm;
    const int counts[] = {complex_count(order), real_count(order), integer_count(order)};
    int info = 0;
    if (can_solve(comm, (const double *)matrix, (size_t)2 * order * order))
        zheevd_("V", "U", &order, matrix, &order, values, lapack->work, &counts[0], lapack->real_work,
                &counts[1], lapack->integer_work, &counts[2], &info, 1, 1);
    if (agree_on_outcome(comm, "zheevd", info))
        return comm->status->code;
    comm_broadcast(comm, values, order * sizeof *values);
    for (int column = 0; column < order; column += 1024) /* a message holds less than 2 GiB */
        comm_broadcast(comm, matrix + (size_t)column * order,
                       sizeof *matrix * order * (order - column < 1024 ? order - column : 1024));
    return SUCCESS;
}

int diagonalise_tridiagonal(struct comm *comm, int order, double *diagonal, double *beside)
{
    const bool solves = can_solve(comm, diagonal, order) && can_solve(comm, beside, order);
    double *vectors = solves ? allocate_handle(comm->status, sizeof(double) * order * (order + 2)) : NULL;
    int info = 0;
    if (vectors) {
        dstev_("V", &order, diagonal, beside, vectors, &order, vectors + (size_t)order * order, &info, 1);
        for (int n = 0; n < order; n++)
            beside[n] = vectors[(size_t)n * order] * vectors[(size_t)n * order];
    }
    free(vectors);
    if (agree_on_outcome(comm, "dstev", info))
        return comm->status->code;
    comm_broadcast(comm, diagonal, order * sizeof *diagonal);
    comm_broadcast(comm, beside, order * sizeof *beside);
    return SUCCESS;
}
