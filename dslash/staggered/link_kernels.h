/* Arguments of the kernels that make a staggered operator's links, in double precision. */
#ifndef DSLASH_STAGGERED_LINK_KERNELS_H
#define DSLASH_STAGGERED_LINK_KERNELS_H
#include "dslash/staggered/action.h"
#include "lib/base/su3.h"
#include "lib/fields/gauge_format.h"

/* Columns of these three launches are axes mu. */

/* out = of_base base + of_staples (the staples across nu = (mu + turn) % 4), which step to the side by
 * `links` and along mu by `middle`. `out` may be `base`. */
struct staple_args {
    struct launch launch;
    struct gauge out, base, middle, links;
    double of_base, of_staples;
    int turn;
    int first_side, last_side; /* -1 or 1 */
};

/* out(x) = factor links(x) rest(x + mu) or, going back, rest(x - mu) */
struct line_args {
    struct launch launch;
    struct gauge out, links, rest;
    double factor;
    bool goes_back;
};

struct polar_args {
    struct launch launch;
    struct gauge links;
};

/* Fills the columns of a struct stored_links, by visit. A backward link is that of `behind` at x - mu. */
struct gather_links_args {
    struct launch launch;
    struct view out;
    struct gauge ahead, behind;
    struct geometry geometry;
    const int *item, *site;
    int length;
    bool adds_eta;
    double boundary[4];
    dcomplex phase[4]; /* of a whole link */
};

/* Its sums: links that are not finite, |link|^2, and |what compression would lose|^2. */
enum { SUM_UNUSABLE_LINKS, SUM_LINK_NORM2, SUM_MISFIT2, LINK_SUMS };

struct staggered_link_kernels {
    struct kernel staples, line, polar, gather;
};

#endif
