/* Small CUDA kernels that test the simulated device itself: some use what CUDA offers, and some misuse it. */
#ifndef TESTS_SPECIMENS_H
#define TESTS_SPECIMENS_H

#include "lib/device/launch.h"

enum { SPECIMEN_BLOCKS = 6, SPECIMEN_WIDTH = 96, SPECIMEN_THREADS = SPECIMEN_BLOCKS * SPECIMEN_WIDTH };

enum shuffle { SHUFFLE_FROM, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_XOR };

/* Thread n is the nth of the launch, and lane l the lth of its warp. */
struct specimen_args {
    int *out; /* room for four for each thread */
    const int *in;
    unsigned *counter;
    enum shuffle shuffle;
    int distance, width;
    bool is_careless; /* plants the fault that the kernel's description names */
};

struct specimen_kernels {
    struct kernel shuffle; /* out[n] = n, shuffled by `distance` in groups of `width` */
    struct kernel vote; /* even lanes end; out[n] = the others' ballot on l % 3. Careless: some never come. */
    struct kernel reverse; /* out = in, reversed in each block through shared memory. Careless: no barrier. */
    struct kernel take_tickets; /* out[n] = the number of threads that came before */
    struct kernel
        sum_blocks; /* out[0] = the sum of in[block], by the block that ends last. Careless: no fence. */
    struct kernel gather;       /* out[n] = in[n * distance] */
    struct kernel scatter;      /* out[n / distance] = n */
    struct kernel copy_vectors; /* the same as gather, in float4 */
};

#endif
