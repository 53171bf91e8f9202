/* The kernels behind dslash/mobius/hop.h. */
#ifndef DSLASH_MOBIUS_HOP_KERNELS_H
#define DSLASH_MOBIUS_HOP_KERNELS_H

#include "dslash/mobius/hop_args.h"
#include "dslash/wilson/hop_kernels.h"

struct mobius_kernels {
    struct kernel hop;
    struct hop_pair lean; /* for hops with an `in` and links of two rows, as in struct hop_kernels */
};

/* As struct integer_hop_kernels. */
struct mobius_integer_kernels {
    struct kernel hop;
};

#endif
