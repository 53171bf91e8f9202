/* Arguments of the kernels behind physics/gauge/link_smearing.h. Their items are those of gauge_launch. */
#ifndef PHYSICS_GAUGE_LINK_KERNELS_H
#define PHYSICS_GAUGE_LINK_KERNELS_H
#include "lib/fields/gauge.h"

/* The columns are the directions that are smeared, and that staples turn to. */
struct stout_args {
    struct launch launch;
    struct gauge in, out;
    double rho;
};

enum { SUM_OVERLAP }; /* Re tr(out blend^+) */

/* See add_staples in lib/fields/gauge_links.h. */
struct staple_pair {
    int nu;
    struct gauge along, side;
};

/* For the links of one direction, in one column: blend = own_weight in + staple_weight (the sum of the
 * staples). */
struct blend_args {
    struct launch launch;
    int mu;
    struct gauge in, out;
    double own_weight, staple_weight;
    int pairs;
    struct staple_pair staples[3];
    struct view blend;
};

struct link_kernels {
    struct kernel stout;   /* out = exp(the traceless anti-Hermitian part of rho staples in^+) in */
    struct kernel blend;   /* keeps the blend, and sets out = in */
    struct kernel project; /* one sweep of out through the SU(2) subgroups, toward the blend */
};

#endif
