/* A Hermitian map A in double precision, as the eigensolver sees it. */
#ifndef SOLVERS_EIGEN_HERMITIAN_H
#define SOLVERS_EIGEN_HERMITIAN_H

#include "dslash/linear.h"

struct hermitian {
    struct linear *linear; /* A + offset */
    double offset;
    /* NULL, or numbers by column that the linear map adds to itself. That saves a pass over the fields. */
    double *shifts;

    /* NULL, or called every few products of a long piece of work. Nonzero on any rank cancels that. */
    int (*watch)(void *user);
    void *user;
    int64_t products; /* so far, with each column counted */
};

/* The complex numbers of a vector, on all ranks together. */
int64_t dimension_of(const struct space *space);

/* Collective. out = (A - root) in, where `out` is not `in`. */
void hermitian_apply(struct hermitian *map, struct field *out, const struct field *in, double root,
                     const struct columns *columns);

/* Collective. Asks the watch, and returns CANCELLED if any rank's wants that. */
int hermitian_check_in(struct hermitian *map);

/* Collective. Sets value = v^+ A v / v^+ v and residual = |A v - value v| / |v|, by column. */
int hermitian_measure(struct hermitian *map, const struct field *v, struct field *work, double *values,
                      double *residuals, const struct columns *columns);

#endif
