/* The kernels behind dslash/wilson/hop.h and copies.h, and their arguments. */
#ifndef DSLASH_WILSON_HOP_KERNELS_H
#define DSLASH_WILSON_HOP_KERNELS_H

#include "dslash/wilson/hop_args.h"
#include "lib/fields/algebra_kernels.h"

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
