/* Flexible GMRES (Saad, 1993), for any linear map N in single or half precision. From v_0 = r, step j makes
 *
 *   z_j = P v_j      with the preconditioner P, or z_j = v_j
 *   v_(j+1) = N z_j, made orthogonal to v_0 ... v_j
 *
 * and a cycle ends with the sum of the z_j that leaves the least residual. Each column of a batch stops by
 * itself. A step has two global sums, and needs neither the host nor the small least-squares problem, which
 * is brought up to date only when the host looks. */
#ifndef SOLVERS_KRYLOV_GMRES_H
#define SOLVERS_KRYLOV_GMRES_H

#include "lib/fields/bases/basis.h"
#include "solvers/krylov/gmres_kernels.h"
#include "solvers/krylov/inner.h"
#include "solvers/krylov/steps.h"

/* It points into itself, so it must not move. */
struct gmres {
    struct linear *linear;
    struct preconditioner preconditioner; /* or all zero */
    int length;                           /* the most steps of a cycle */
    struct basis basis, directions;       /* v and z */
    struct gmres_scalars scalars;
    struct gmres_summary seen; /* at the latest look */
    struct steps steps;
    int taken, taken_before; /* the most steps of a column in this solve so far, and in the last */
    int expected;
    bool is_under_way; /* or a failure has cut it short, and left sums behind */
};

/* Failures are this rank's alone, to be agreed on by the caller. */
void gmres_create(struct gmres *gmres, struct pool *pool, struct linear *linear,
                  struct preconditioner preconditioner, int length, int max_columns);

/* Collective. One cycle from the residual in v_0: x = the correction. `seen` then has the iterations that are
 * left. A column whose numbers cease to be finite keeps what it had gained. */
int gmres_cycle(struct gmres *gmres, struct field *x, const struct inner_goal *goals,
                const struct columns *columns);

/* Collective. Cycles on N x = b from x = 0, until each column has met the goal or used up its iterations. */
int gmres_solve(struct gmres *gmres, struct field *x, const struct field *b, struct inner_goal goal,
                const struct columns *columns);

#endif
