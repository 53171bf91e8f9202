/* Arguments of the kernels behind lib/fields/slices.h, which exist in double precision only. */
#ifndef LIB_FIELDS_SLICE_KERNELS_H
#define LIB_FIELDS_SLICE_KERNELS_H

#include "lib/base/geometry.h"
#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

/* A slice's sites are added up in this many interleaved parts, one for each thread of a warp. */
enum { SLICE_PARTS = WARP };

struct slice_args {
    struct launch launch;
    struct view field;
    const int *site; /* of the field's parity */
    int site_records;
    int extent[4], direction;
    int slice_sites; /* of one parity */
    double factor[MAX_COLUMNS];
    double *squares; /* [column][local slice][site of the slice] */
    double *parts;   /* [column][local slice][part] */
    const int *kept; /* [column][local slice] */
};

struct slice_kernels {
    struct kernel square_sites[QUARK_KINDS], add_squares, clear_slices[QUARK_KINDS];
};

#endif
