/* Multigrid's set-up: test vectors that the operator nearly annihilates, and the aggregates made from them.
 * It keeps nothing of the links or the mass, so it serves any operator on its lattice, and well if that is
 * near the one it was made for. */
#ifndef SOLVERS_MULTIGRID_NULL_SPACE_H
#define SOLVERS_MULTIGRID_NULL_SPACE_H

#include "solvers/multigrid/hierarchy.h"

/* All zero but for a complete plan, it is empty and holds no memory. It must not move. */
struct null_space {
    struct multigrid_plan plan;
    struct pool pool;
    struct field tests; /* their odd sites */
    struct aggregates aggregates[MAX_LEVELS - 1];
    bool ready;
    int generation; /* counts the calls of null_space_update */
};

/* Collective. Finds the test vectors for this operator or, if there are some, improves them for it. After a
 * failure the null space is not ready, but keeps its memory. */
int null_space_update(struct null_space *space, const struct fermion *exact);

/* Leaves it empty. */
void null_space_release(struct null_space *space);

#endif
