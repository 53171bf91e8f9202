/* The arguments of the Moebius hop's kernels. */
#ifndef DSLASH_MOBIUS_HOP_ARGS_H
#define DSLASH_MOBIUS_HOP_ARGS_H

#include "dslash/wilson/hop_args.h"

/* (constant + slope S) (1 - ratio S)^-1, or its transpose in an adjoint hop. */
struct fifth_matrix {
    bool is_other_than_one;
    double constant, slope, ratio;
    double wrap; /* -mass / (1 + mass ratio^Ls) */
};

/* A GPU's block has as many whole sites as fit, with a thread for each slice. Their spinors take 24 KiB of
 * shared memory. */
#define MOBIUS_BLOCK_THREADS(is_double) ((is_double) ? 128 : 256)

/* out = on_sum (K_W in + addend - on_x x) if hop.factors_on_x, and else on_sum (K_W in + addend) - x.
 *
 * On a CPU a launch has one column, and the stencil's items. On a GPU its items are the threads of whole
 * blocks. */
struct mobius_args {
    struct hop_args hop;
    int slices;
    struct fifth_matrix on_x, on_sum;
    int block_threads;        /* 0 on a CPU */
    int first_site, end_site; /* items of the stencil */
};

#endif
