/* Arguments of the kernels behind physics/quarks/transport.h, which exist in double precision only. */
#ifndef PHYSICS_QUARKS_TRANSPORT_KERNELS_H
#define PHYSICS_QUARKS_TRANSPORT_KERNELS_H

#include "lib/base/su3.h"
#include "lib/device/record_sizes.h"
#include "lib/fields/gauge.h"

/* Onto the sites of one parity. */
struct transport_args {
    struct launch launch;
    struct gauge gauge;
    struct view out, own, neighbours; /* the last two are the input's parities */
    struct view ghosts[DIRECTIONS];
    const int *site, *neighbour;
    const struct lane_orders *orders; /* host memory; a GPU has no lanes */
    double own_weight, weight[DIRECTIONS];
    dcomplex phase[DIRECTIONS]; /* of each weight */
    bool streaming;
    /* Unless the extent is 0, only items with a site on that slice of the box are written. */
    int slice, slice_stride, slice_extent;
};

/* Faces hold whole records. Items count through all faces, as in struct stencil. */
struct quark_pack_args {
    struct launch launch;
    struct view in, faces[DIRECTIONS];
    int face_first[DIRECTIONS + 1];
    const int *face_source;
    const struct lane_orders *orders;
};

struct transport_kernels {
    struct kernel transport[QUARK_KINDS], pack[QUARK_KINDS];
};

#endif
