/* Arguments of the kernels behind lib/fields/basis.h, which take several vectors in one pass. */
#ifndef LIB_FIELDS_BASIS_KERNELS_H
#define LIB_FIELDS_BASIS_KERNELS_H

#include "lib/base/su3.h"
#include "lib/device/launch.h"

enum { PRODUCTS_AT_ONCE = 2, TERMS_AT_ONCE = 6 };

/* Sums 2 n and 2 n + 1 are basis[n]^+ w. */
struct products_args {
    struct launch launch;
    struct view w, basis[PRODUCTS_AT_ONCE];
    int count;
};

/* out = the sum of the terms times their coefficients. Sum 0 is |out|^2. */
struct terms_args {
    struct launch launch;
    struct view out, terms[TERMS_AT_ONCE];
    int count;
    dcomplex coefficients[TERMS_AT_ONCE][MAX_COLUMNS];
};

struct basis_kernels {
    struct kernel products, terms;
};

#endif
