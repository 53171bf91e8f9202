/* The scalars of solvers/krylov/gmres.h, which live on the device, and the arguments of its recurrence. */
#ifndef SOLVERS_KRYLOV_GMRES_KERNELS_H
#define SOLVERS_KRYLOV_GMRES_KERNELS_H

#include "solvers/krylov/recurrence.h"

enum { MAX_GMRES_LENGTH = 32 };

/* The vectors of the basis are not normalised, which would take a pass, but scaled to stay near this norm. */
#define BASIS_NORM 0x1p20

/* With the basis normalised, N z_j is the sum of h[j][i] v_i. Givens rotations make h triangular as it grows,
 * and turn g = (|r|, 0, ...) alike; the correction's weights y then solve h y = g. */
struct gmres_column {
    double reduction;                  /* of the residual, that is still wanted */
    double norm[MAX_GMRES_LENGTH + 1]; /* of the basis */
    dcomplex h[MAX_GMRES_LENGTH][MAX_GMRES_LENGTH + 1], g[MAX_GMRES_LENGTH + 1];
    dcomplex cosine[MAX_GMRES_LENGTH], sine[MAX_GMRES_LENGTH];
};

/* What the host looks at, by column. */
struct gmres_summary {
    int is_running[MAX_COLUMNS]; /* in this cycle; a gate */
    int steps[MAX_COLUMNS];      /* of this cycle, that are of use */
    int iterations_left[MAX_COLUMNS];
    int wants_cycle[MAX_COLUMNS]; /* it has stopped only because the basis is full */
};

/* Everything is in device memory. */
struct gmres_scalars {
    struct gmres_summary *summary;
    struct gmres_column *column;
    /* Global sums. They are zero before they are formed. */
    struct scalars residual; /* |v_0|^2 */
    double *norms2;          /* [j][MAX_COLUMNS] */
    double *products;        /* see products_of_step */
    struct scalars weights;  /* of the correction, once the column has stopped */
};

/* v_i^+ N z_j for all i up to j. Each step has a table of its own, behind those of the earlier ones. */
INLINE struct scalars products_of_step(const struct gmres_scalars *scalars, int j)
{
    const struct scalars table = {scalars->products + (ptrdiff_t)MAX_COLUMNS * j * (j + 1), 2 * (j + 1),
                                  2 * (j + 1)};
    return table;
}

/* After the sum of |v_0|^2. */
struct gmres_start_args {
    struct launch launch;
    struct gmres_scalars scalars;
    int length;
    bool has_goals; /* or those that the last cycle has left go on */
    double reduction[MAX_COLUMNS];
    int iterations[MAX_COLUMNS];
};

/* After the steps from `first` up to `end`. It finds the one at which each column has met its goal, and
 * ignores the rest. */
struct gmres_rotate_args {
    struct launch launch;
    struct gmres_scalars scalars;
    int first, end, length;
    bool is_cancelled;
};

struct gmres_kernels {
    struct kernel start, rotate;
};

#endif
