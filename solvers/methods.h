/* Puts together the inner iteration that a plan names: an operator in its precision, the form of it that the
 * method works on, any preconditioner, and the method. */
#ifndef SOLVERS_METHODS_H
#define SOLVERS_METHODS_H

#include "dslash/normal.h"
#include "solvers/plan.h"

struct inner_parts {
    const struct fermion *fermion;
    struct schur *schur;   /* NULL on a square */
    struct normal *normal; /* for CG: of that, or the square; else NULL */
    struct inner *inner;
};

/* Collective. A plan's null space must be ready. */
int assemble_inner(struct inner_parts *parts, struct pool *pool, const struct fermion *exact,
                   const struct plan *plan);

/* The form of the operator that the plan's method works on. */
enum form inner_form(const struct plan *plan);

#endif
