/* Arguments of the kernels behind physics/gauge/link_smearing.h, which exist in double precision only. */
#ifndef PHYSICS_GAUGE_LINK_KERNELS_H
#define PHYSICS_GAUGE_LINK_KERNELS_H

#include "lib/device/launch.h"
#include "lib/fields/gauge.h"

enum { SUM_OVERLAP }; /* Re tr(out blend^+) */

/* Each kernel makes the links of one direction. An item is as many consecutive sites as there are lanes. All
 * fields but `blend` are ordered as a gauge field's links. */
struct link_args {
    struct launch launch;
    struct geometry geometry;
    int first_site, mu;
    const su3 *in;
    /* The blend is own_weight in + staple_weight (the staples toward each nu that has an along[nu]). */
    const su3 *along[4], *side[4];
    double own_weight, staple_weight;
    su3 *blend; /* [local site] */
    su3 *out;
};

struct link_kernels {
    struct kernel stout;   /* out = exp(the traceless anti-Hermitian part of blend in^+) in */
    struct kernel blend;   /* keeps the blend, and sets out = in */
    struct kernel project; /* one sweep of out through the subgroups, toward the blend */
};

#endif
