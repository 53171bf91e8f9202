/* A basis is a list of fields in single or half precision, of any length. Each column of a batch has a basis
 * of its own. A product with all of its vectors is one launch for each parity, and so is a sum of them. */
#ifndef LIB_FIELDS_BASES_BASIS_H
#define LIB_FIELDS_BASES_BASIS_H

#include "lib/device/scalars.h"
#include "lib/fields/algebra.h"

struct basis {
    struct field first; /* the others lie behind it */
    struct sum_tree tree;
};

struct basis basis_create(struct pool *pool, struct space space, enum precision precision, int length,
                          int columns);

struct field basis_vector(const struct basis *basis, int number);

/* Adds this rank's part of v_i^+ w to the ith complex number of `products`, for all that it has room for. */
void basis_project(const struct scalars *products, const struct basis *basis, const struct field *w,
                   const struct columns *columns);

/* Gram-Schmidt, against as many vectors as there are products, of which v_j is the last:
 *
 *   w = size / |v_j| (w - the sum of v_i products[i] / |v_i|^2), with SUM_NORM2 = |w|^2 */
struct orthogonalisation {
    struct field *w;
    const struct basis *basis;
    const struct scalars *products;
    const double *norms2; /* [i][MAX_COLUMNS], in device memory */
    double size;
    const struct scalars *sums;
};

void basis_orthogonalise(const struct orthogonalisation *orthogonalisation, const struct columns *columns);

/* out = the sum of weights[i] v_i, or that is added to it. */
struct expansion {
    struct field *out;
    bool adds;
    const struct basis *basis;
    const struct scalars *weights; /* complex; a term for each */
    const int *lengths;            /* NULL, or by column, in device memory: only so many terms */
};

void basis_add(const struct expansion *expansion, const struct columns *columns);

#endif
