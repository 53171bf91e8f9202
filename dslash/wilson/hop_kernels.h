/* The kernels behind dslash/wilson/hop.h and copies.h, and their arguments. */
#ifndef DSLASH_WILSON_HOP_KERNELS_H
#define DSLASH_WILSON_HOP_KERNELS_H

#include "dslash/wilson/hop_args.h"
#include "lib/fields/algebra_kernels.h"

/* Items count through all faces, as in struct stencil, and through the records of each ghost. */
struct pack_args {
    struct launch launch;
    struct view in, faces[DIRECTIONS];
    int face_first[DIRECTIONS + 1];
    const int *face_source;
    const struct lane_orders *orders;
    int adjoint, records;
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

/* The first reads no ghosts. */
struct hop_pair {
    struct kernel interior, boundary;
};

struct hop_kernels {
    struct kernel hop, hop_batch; /* the same, bit for bit; the second is faster on several columns */
    struct kernel one_direction, pack, narrow_links, narrow_blocks;

    /* Faster ones for hops with an `in` and links of two rows. Only a GPU has them, and not in double
     * precision; elsewhere their entries are NULL. */
    struct hop_pair plain; /* out = A^-1 K in and nothing else, with a clover term and no twist */
    struct hop_pair fused; /* with any site term, further fields and sums */
};

/* For hops in half precision with an `in` and links of two rows, where wilson_multiplies_pairs. */
struct integer_hop_kernels {
    struct kernel hop;
};

#endif
