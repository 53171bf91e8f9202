/* Arguments of the kernels behind physics/quarks/site_matrices.h, which exist in double precision only. Each
 * works on the sites of one parity. */
#ifndef PHYSICS_QUARKS_MATRIX_KERNELS_H
#define PHYSICS_QUARKS_MATRIX_KERNELS_H

#include "lib/device/record_sizes.h"
#include "physics/contractions/contraction_kernels.h"

struct spin_args {
    struct launch launch;
    struct view out, in;
    spin_matrix on_sink, on_source;
    bool mixes_columns; /* or else on_source is not used */
};

struct matrix_args {
    struct launch launch;
    struct view out, left, right; /* a transposition has no `right` */
    bool conjugates;
};

struct overlap_args {
    struct launch launch;
    struct densities out;
    struct view left, right; /* without data, `left` is the unit matrix */
    int columns;
};

struct matrix_kernels {
    struct kernel multiply_spins;
    struct kernel multiply[QUARK_KINDS], transpose[QUARK_KINDS], overlap[QUARK_KINDS];
};

#endif
