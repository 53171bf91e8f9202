/* The multiplicative Schwarz method on the even-odd system S z = r, with S = A - K A^-1 K.
 *
 * The lattice is a chequerboard of blocks. For each colour in turn the residual is formed, and then reduced
 * in each of its blocks by a few minimal-residual steps with the block's own even-odd operator, whose links
 * to the outside are cut. Those steps need no message and no global sum.
 *
 * Each lane holds one block, and the ordinary hop runs over a block's neighbour table. A CPU takes the blocks
 * in groups that stay in its last cache through all of their steps; a GPU takes a whole colour. */
#ifndef SOLVERS_SCHWARZ_SCHWARZ_H
#define SOLVERS_SCHWARZ_SCHWARZ_H

#include "dslash/schur.h"

/* Zeros are left to schwarz_complete_plan. */
struct schwarz_plan {
    int block[4];
    int cycles, steps; /* over both colours, and in a block */
};

/* Fills in what is not given, or BAD_INPUT with a block that would work. */
int schwarz_complete_plan(struct schwarz_plan *plan, const struct domain *domain, struct status *status);

/* It points into itself, so it must not move. */
struct schwarz {
    struct schwarz_plan plan;
    struct schur *whole;
    struct field residual;
    struct layout layout; /* of one group */
    int vectors;          /* of blocks in a group */
    int first_group[3];   /* by colour */
    struct block_group *groups;
    struct schur inside;
    struct field x, r, t;
};

/* `whole` is an asymmetric operator in single or half precision. Failures are this rank's alone, to be agreed
 * on by the caller. */
void schwarz_create(struct schwarz *schwarz, struct pool *pool, struct schur *whole,
                    const struct schwarz_plan *plan, int max_columns);
void schwarz_destroy(struct schwarz *schwarz);

/* Collective. Improves z, or without `from_z` starts from zero. */
void schwarz_apply(struct schwarz *schwarz, struct field *z, bool from_z, const struct field *r,
                   const struct columns *columns);

#endif
