/* Arguments of the kernels behind lib/fields/blocks.h. */
#ifndef LIB_FIELDS_BLOCK_KERNELS_H
#define LIB_FIELDS_BLOCK_KERNELS_H

#include "lib/device/launch.h"

/* Copies records of any kind, word for word, between a whole field and the blocks. */
struct regroup_args {
    struct launch launch;
    struct view blocks, whole;
    int words;
    const int *place; /* see struct blocks */
    const int *cuts;  /* NULL, or by item: a bit for each column that gets zeros */
};

struct block_kernels {
    struct kernel to_blocks, from_blocks;
};

#endif
