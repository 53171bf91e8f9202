/* Cuts a rank's box into blocks of two colours, and deals those out in groups. A group's blocks have one
 * colour, and are worked on together, one in each lane of a few vectors. */
#ifndef SOLVERS_SCHWARZ_CHEQUERBOARD_H
#define SOLVERS_SCHWARZ_CHEQUERBOARD_H

#include "lib/fields/blocks.h"

struct chequerboard {
    struct layout layout; /* of one group */
    int vectors;          /* of blocks in a group */
    int first_group[3];   /* of each colour; the last is the number of groups */
    struct blocks *groups;
};

/* The block's extents are even, and divide those of the box. NULL after any failure, which is this rank's
 * alone. */
const struct chequerboard *chequerboard_of(struct pool *pool, const struct layout *whole, const int block[4]);

#endif
