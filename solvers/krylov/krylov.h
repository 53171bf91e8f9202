/* What CG and BiCGStab share: a search direction p that survives reliable updates, and the rule for when one
 * is due. The residual r and the correction x are those of struct inner. */
#ifndef SOLVERS_KRYLOV_KRYLOV_H
#define SOLVERS_KRYLOV_KRYLOV_H

#include "lib/fields/advance.h"
#include "solvers/krylov/inner.h"

/* A column that is merely due waits for a multiple of this many iterations, so a batch updates together and
 * yet no column depends on the others. */
enum { UPDATE_PERIOD = 8 };

struct krylov_column {
    double norm2; /* of the iterated residual */
    /* Since it was resumed: */
    double first_norm2, max_norm2, goal_norm2;
    int steps;
    double complex rho, beta; /* the method's own */
};

struct krylov {
    struct inner inner;
    const struct recurrence *recurrence;
    struct field p, v;      /* v = N p */
    struct field t, shadow; /* BiCGStab's */
    struct krylov_column column[MAX_COLUMNS];
};

struct recurrence {
    bool has_shadow;
    /* One iteration, with at most two global sums. It ends with krylov_advance. */
    int (*step)(struct krylov *, const struct columns *);
    /* After an update, p = a r + b p. It is given the new r's norm in `column`, and its product with the
     * shadow or else with p. */
    void (*redirect)(struct krylov_column *column, double complex product, double complex *a,
                     double complex *b);
};

/* Takes all fields but BiCGStab's. NULL after any failure, which is this rank's alone. */
struct krylov *krylov_create(struct pool *pool, const struct recurrence *recurrence, struct linear *linear,
                             int max_columns);

/* Pauses a column whose numbers are no longer finite, without touching its x. */
void krylov_break_down(struct krylov *krylov, int column);

/* Pauses the columns that are due at their new norm2, and updates x, r and p with each column's beta. The
 * caller has set alpha, and any omega, t and v. The p of a paused column lacks r and beta until it is
 * resumed. */
void krylov_advance(struct krylov *krylov, struct advance *advance, const struct columns *columns);

#endif
