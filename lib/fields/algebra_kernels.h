/* Arguments of the kernels behind lib/fields/algebra.h. */
#ifndef LIB_FIELDS_ALGEBRA_KERNELS_H
#define LIB_FIELDS_ALGEBRA_KERNELS_H

#include "lib/base/geometry.h"
#include "lib/base/su3.h"
#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

/* Places in a column's sums. An inner product takes two. */
enum { SUM_NORM2 = 0, SUM_PROBE = 1, SUM_OUT_X = 3 };

struct weights {
    dcomplex a, b;
};

struct combine_args {
    struct launch launch;
    struct view out, x, y, probe;
    bool streaming;
    const struct weights *weights; /* or NULL, and then: */
    dcomplex a[MAX_COLUMNS], b[MAX_COLUMNS];
    bool negates_second_half;
};

struct convert_args {
    struct launch launch;
    struct view wide, narrow;
    int site_records;
    bool streaming;
    double factor[MAX_COLUMNS];
};

struct noise_args {
    struct launch launch;
    struct view out;
    struct geometry geometry;
    const int *site;
    int site_records;
};

struct algebra_kernels {
    struct kernel combine[QUARK_KINDS], narrow[QUARK_KINDS], absorb[QUARK_KINDS], noise[QUARK_KINDS];
};

#endif
