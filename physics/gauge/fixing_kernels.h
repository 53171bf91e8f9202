/* Arguments of the kernels behind physics/gauge/fixing.h. The links stay as they are while a transformation
 * g(x) is sought, which is held like the direction 0 of a gauge field. */
#ifndef PHYSICS_GAUGE_FIXING_KERNELS_H
#define PHYSICS_GAUGE_FIXING_KERNELS_H
#include "lib/fields/gauge.h"

/* tr(D D^+) before a site is rotated; and on odd sites, Re tr of all their fixed links, after that unless it
 * is stretched. */
enum { SUM_VIOLATION, SUM_TRACE, FIXING_SUMS };

/* An angle is at most pi / 8 after so many halvings, where so many terms reach double precision. */
enum { ANGLE_HALVINGS = 3, SINE_TERMS = 12 };

/* There is one column, and the items are the sites of one parity. */
struct relaxation_args {
    struct launch launch;
    struct gauge links, g;
    int parity, free_direction;
    bool rotates;   /* or else it only sums */
    double stretch; /* 0, or the over-relaxation of the whole rotation, in place of the next */
    /* sin(over_relaxation angle) / sin(angle), in powers of (1 - cos(angle)) / 2 */
    double sine_ratio[SINE_TERMS];
};

struct transformation_args {
    struct launch launch;
    struct gauge links, g, out;
};

struct fixing_kernels {
    struct kernel begin_transformation; /* g = 1, on all items with the margins, in one column */
    struct kernel relax;
    struct kernel transform_links; /* out = g(x) U_mu(x) g(x + mu)^+; the columns are the directions */
};

#endif
