/* The normal form N^+ N + shift of a linear map N, which is Hermitian and positive. */
#ifndef DSLASH_NORMAL_H
#define DSLASH_NORMAL_H

#include "dslash/linear.h"

struct normal {
    struct linear linear;
    struct linear *factor; /* NULL in an action's own square (struct fermion_ops) */
    struct field work;
    double shift[MAX_COLUMNS]; /* by column; they must leave the map positive */
};

/* `work` is a field of the factor, which each product overwrites. The shifts are zero. NULL after any
 * failure, which is this rank's alone. */
struct normal *normal_of(struct pool *pool, struct linear *factor, struct field work);

/* Collective. r = b - (N^+ N + shift) x, and its global norm by column. */
int normal_residual(struct normal *normal, struct field *r, double *norm, const struct field *x,
                    const struct field *b, const struct columns *columns);

#endif
