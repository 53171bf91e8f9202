/* Arguments of the kernels behind dslash/wilson/hop.h. */
#ifndef DSLASH_WILSON_HOP_KERNELS_H
#define DSLASH_WILSON_HOP_KERNELS_H

#include "dslash/wilson/link_format.h"
#include "lib/fields/algebra_kernels.h"
#include "lib/fields/neighbour.h"

/* H + i twist gamma5, where H is `blocks` (a column for each chirality) or, without them, `diagonal`. */
struct site_factor {
    struct view blocks;
    double diagonal, twist;
};

enum { MAX_FACTORS = 2 };

struct hop_args {
    struct launch launch;
    struct view out, in, addend, x, probe;
    struct view ghosts[DIRECTIONS];
    struct link_field links;
    const int *neighbour, *fresh;
    const struct lane_orders *orders; /* host memory; a GPU has no lanes */
    int adjoint;                      /* 0 or 1 */
    bool streaming;                   /* `out` is too large to stay in a cache */
    int factors;
    bool factors_on_x; /* else on the sum */
    struct site_factor factor[MAX_FACTORS];
    bool negated;  /* the result */
    int direction; /* for one_direction */
};

/* Items count through all faces, as in struct stencil. */
struct pack_args {
    struct launch launch;
    struct view in, faces[DIRECTIONS];
    int face_first[DIRECTIONS + 1];
    const int *face_source;
    const struct lane_orders *orders;
    int adjoint;
};

/* From double precision and whole links. */
struct narrow_links_args {
    struct launch launch;
    struct view from;
    struct link_field to;
};

struct narrow_blocks_args {
    struct launch launch;
    struct view from, to;
};

struct hop_kernels {
    struct kernel hop, hop_batch; /* the same, bit for bit; the second is faster on several columns */
    struct kernel one_direction, pack, narrow_links, narrow_blocks;
};

#endif
