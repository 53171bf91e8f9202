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
#include "solvers/schwarz/plan.h"

/* `whole` is an asymmetric form in single or half precision. NULL after any failure, which is this rank's
 * alone. */
struct schwarz *schwarz_of(struct pool *pool, struct schur *whole, const struct schwarz_plan *plan,
                           int max_columns);

/* Collective. Improves z, or without `from_z` starts from zero. */
void schwarz_apply(struct schwarz *schwarz, struct field *z, bool from_z, const struct field *r,
                   const struct columns *columns);

#endif
