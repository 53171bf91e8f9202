/* Arguments of the kernels behind lib/fields/bases/basis.h. */
#ifndef LIB_FIELDS_BASES_BASIS_KERNELS_H
#define LIB_FIELDS_BASES_BASIS_KERNELS_H

#include "lib/device/launch.h"

/* Each set of a launch (struct launch_options) forms so many. */
enum { PRODUCTS_IN_A_SET = 2 };

struct vectors {
    struct view first;
    size_t stride; /* in bytes */
    int count;
};

struct products_args {
    struct launch launch;
    struct view w;
    struct vectors basis;
};

/* See struct expansion or, if there are norms, struct orthogonalisation. */
struct terms_args {
    struct launch launch;
    struct view out;
    bool adds;
    struct vectors basis;
    const int *lengths;
    struct scalars weights;
    const double *norms2;
    double size;
};

struct basis_kernels {
    struct kernel products, terms;
};

#endif
