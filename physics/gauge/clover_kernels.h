/* Arguments of the kernels behind physics/gauge/clovers.h. Their items are those of gauge_launch. */
#ifndef PHYSICS_GAUGE_CLOVER_KERNELS_H
#define PHYSICS_GAUGE_CLOVER_KERNELS_H
#include "lib/fields/gauge.h"

/* The pair k has the temporal plane (k, 3), and the spatial one (k + 1, k + 2), modulo 3. */
enum { PLANE_PAIRS = 3 };

/* -tr F F of either plane, -tr F F' of the two, and Re tr(1 - plaquette) of both. */
enum { SUM_TEMPORAL, SUM_SPATIAL, SUM_CROSSED, SUM_DEFICIT, CLOVER_SUMS };

/* The columns are the pairs. */
struct clover_args {
    struct launch launch;
    struct gauge gauge;
    bool keeps_trace;
};

/* A leaf's number has a bit for each of the plane's axes along which it lies behind its site. */
enum { BEHIND_FIRST_AXIS = 1, BEHIND_SECOND_AXIS = 2, LEAVES = 4 };

/* Puts one more link before a path of each leaf: out(x) = link(x, x + step) in(x + step). The leaves are the
 * columns, and stand in place of the directions of `in` and `out`. */
struct leaf_args {
    struct launch launch;
    struct gauge gauge, in, out;
    int mu, step;  /* 1 or -1 */
    int reversing; /* the bit of the leaves whose step is the opposite */
    bool is_last;  /* link of the path, so `in` is not read */
};

/* strength = weight F(leaves), plus what it was if `adds`. There is one column. */
struct strength_args {
    struct launch launch;
    struct gauge leaves;
    struct view strength;
    double weight;
    bool adds;
};

/* There is one column, with SUM_CROSSED. */
struct crossing_args {
    struct launch launch;
    struct view temporal, spatial;
};

struct clover_kernels {
    struct kernel small_clovers, extend_leaves, add_clover, cross_planes;
};

#endif
