/* Flexible GMRES (Saad, 1993) on an even-odd operator of any level, for a batch of columns. Each column stops
 * by itself. An iteration has two global sums. */
#ifndef SOLVERS_KRYLOV_GMRES_H
#define SOLVERS_KRYLOV_GMRES_H

#include "dslash/schur.h"
#include "lib/fields/algebra.h"

enum { MAX_GMRES_LENGTH = 32 };

/* z = an approximation to S^-1 r, which may differ from call to call. Collective. */
struct preconditioner {
    void (*apply)(void *self, struct field *z, const struct field *r, const struct columns *columns);
    void *self;
};

struct gmres {
    struct schur *schur;
    struct preconditioner preconditioner; /* or all zero */
    int length;                           /* the most iterations between restarts */
    struct field basis[MAX_GMRES_LENGTH + 1], directions[MAX_GMRES_LENGTH];
    struct gmres_column *column;
};

/* Failures are this rank's alone, to be agreed on by the caller. */
void gmres_create(struct gmres *gmres, struct pool *pool, struct schur *schur,
                  struct preconditioner preconditioner, int length, int max_columns);

/* What a cycle is to do for a column, and afterwards what is left to do. */
struct gmres_goal {
    double reduction; /* of the residual */
    int iterations;
};

/* Collective. One cycle from the residual in basis[0]: x = the correction or, if `adding`, x += it. A column
 * whose numbers cease to be finite keeps what it had gained. */
int gmres_cycle(struct gmres *gmres, struct field *x, bool adding, struct gmres_goal *goals,
                const struct columns *columns);

/* Collective. Cycles on S x = b from x = 0, until each column has met the goal or used up its iterations. */
int gmres_solve(struct gmres *gmres, struct field *x, const struct field *b, struct gmres_goal goal,
                const struct columns *columns);

#endif
