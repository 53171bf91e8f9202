/* Algebra between one field and a list of others, the basis, in single or half precision. Each column has a
 * basis of its own. */
#ifndef LIB_FIELDS_BASIS_H
#define LIB_FIELDS_BASIS_H

#include "lib/fields/algebra.h"
#include "lib/fields/basis_kernels.h"

/* The sets of sums that hold so many products. */
#define PRODUCT_SETS(count) (((count) + PRODUCTS_AT_ONCE - 1) / PRODUCTS_AT_ONCE)

/* Sets this rank's part of basis[i]^+ w, for i < count. */
void basis_project(struct sums *products, const struct field *basis, int count, const struct field *w,
                   const struct columns *columns);

static inline double complex basis_product(const struct sums *products, int i, int column)
{
    return complex_sum(&products[i / PRODUCTS_AT_ONCE], column, 2 * (i % PRODUCTS_AT_ONCE));
}

/* out = keep out + the sum of weights[i] basis[i] for i < count, with SUM_NORM2 = |out|^2. */
struct expansion {
    struct field *out;
    const double *keep; /* NULL: `out` is not read */
    const struct field *basis;
    int count;
    double complex (*weights)[MAX_COLUMNS];
    struct sums *sums; /* or NULL */
};

void basis_add(const struct expansion *expansion, const struct columns *columns);

#endif
