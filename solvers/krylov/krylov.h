/* What CG and BiCGStab share: a search direction p that survives reliable updates, and two global sums to an
 * iteration, each followed by a kernel of the recurrence. The residual r and the correction x are those of
 * struct inner. */
#ifndef SOLVERS_KRYLOV_KRYLOV_H
#define SOLVERS_KRYLOV_KRYLOV_H

#include "lib/fields/advance.h"
#include "solvers/krylov/inner.h"
#include "solvers/krylov/krylov_scalars.h"
#include "solvers/krylov/steps.h"

struct recurrence {
    const struct kernel *resume, *alpha, *beta;
    int second_sums; /* of each column */
    bool has_shadow;
    /* Queues one iteration: see struct steps. */
    void (*step)(void *krylov, int number, const struct columns *);
};

struct krylov {
    struct inner inner;
    struct recurrence recurrence;
    struct field p, v;      /* v = N p */
    struct field t, shadow; /* BiCGStab's */
    struct krylov_scalars *scalars;
    struct scalars first_sums, second_sums;
    struct steps steps;
    int expected_steps; /* until all columns pause */
};

/* Takes all fields but BiCGStab's. NULL after any failure, which is this rank's alone. */
struct krylov *krylov_create(struct pool *pool, const struct recurrence *recurrence, struct linear *linear,
                             int max_columns);

/* Those of the columns that are not paused by now. */
struct columns krylov_running(const struct krylov *krylov, const struct columns *columns);

/* Collective. Makes the first sums global, and finds alpha and the weights of r -= alpha v. */
void krylov_find_alpha(struct krylov *krylov, const struct columns *columns);

/* Collective. Makes the second sums global, finds beta, pauses the columns that are due, and updates x, r and
 * p. */
void krylov_advance(struct krylov *krylov, const struct columns *columns);

#endif
