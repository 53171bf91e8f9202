/* The operators of all levels, and the K-cycle over them.
 *
 * Each level solves for its odd sites, with S = A - K A^-1 K. Since S^-1 r is the odd part of M^-1 (0, r),
 * the cycle restricts (0, r), solves the next level's M roughly, keeps the odd part of the prolonged
 * solution, and smooths that. A middle level is solved by GMRES around its own cycle, and the last by plain
 * GMRES. */
#ifndef SOLVERS_MULTIGRID_HIERARCHY_H
#define SOLVERS_MULTIGRID_HIERARCHY_H

#include "dslash/coarse/coarse.h"
#include "solvers/krylov/gmres.h"
#include "solvers/multigrid/aggregates.h"
#include "solvers/multigrid/plan.h"
#include "solvers/schwarz/schwarz.h"

struct level {
    const struct multigrid_plan *plan;
    struct schur *schur;
    const struct aggregates *aggregates; /* NULL on the last level */
    struct schwarz *schwarz;             /* the smoother, or NULL for so many sweeps of Gauss-Seidel: */
    int sweeps;

    /* Not on the finest level: */
    struct coarse *coarse;
    struct gmres gmres;
    struct field b, x, odd_source;
};

struct hierarchy {
    struct level levels[MAX_LEVELS];
};

/* Takes the memory; the coarse operators are yet to be computed. `finest` is asymmetric, on the odd sites and
 * in the plan's precision. All arguments must outlive the hierarchy. NULL after any failure, which is this
 * rank's alone. */
struct hierarchy *hierarchy_of(struct pool *pool, struct schur *finest, const struct multigrid_plan *plan,
                               const struct aggregates *aggregates, int max_columns);

/* Work space for the set-up, by level. It is taken once, since fresh pages are dear. */
struct setup_room {
    struct field of[MAX_LEVELS - 1];
};

/* Empty for a hierarchy that is NULL. */
struct setup_room hierarchy_room(const struct hierarchy *hierarchy, struct pool *pool);

/* Collective. Computes the coarse operators. */
int hierarchy_coarsen(struct hierarchy *hierarchy, const struct setup_room *room);

/* The cycle from a level, as a struct preconditioner's function. Both fields have the odd sites alone. */
void level_cycle(void *level, struct field *z, const struct field *r, const struct columns *columns);

#endif
