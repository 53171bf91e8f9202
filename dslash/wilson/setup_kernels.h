/* Arguments of the kernels that make an operator from a gauge field. They exist in double precision only. */
#ifndef DSLASH_WILSON_SETUP_KERNELS_H
#define DSLASH_WILSON_SETUP_KERNELS_H

#include "dslash/wilson/action.h"
#include "lib/base/su3.h"
#include "lib/fields/gauge.h"
#include "lib/fields/plain.h"

/* The sums of `links` count those that two rows would not reproduce to double or to single precision, and
 * those that are not finite. The sum of `invert_clover` counts pivots that vanish or are NaN. */
enum { SUM_INEXACT_IN_DOUBLE, SUM_INEXACT_IN_SINGLE, SUM_NOT_FINITE };
enum { SUM_SINGULAR };

/* The columns are directions for `links` and chiralities for the last two; `clover` has one. Those three
 * are apart so that each fits the kilobyte of stack that a GPU thread has without more memory being reserved.
 */
struct setup_args {
    struct launch launch;
    struct gauge gauge;
    struct geometry geometry;
    struct action action;
    dcomplex link_factor[4]; /* hopping exp(i phase) / 2 */
    const int *site;
    int parity;
    void *site_term; /* NULL: it is made from the links */
    struct plain_layout site_term_layout;
    struct view links, blocks, inverse_blocks;
};

struct setup_kernels {
    struct kernel links, clover, exponentiate, invert_clover;
};

#endif
