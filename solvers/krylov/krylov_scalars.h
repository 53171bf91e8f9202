/* The scalars of CG and BiCGStab, which live on the device, and what the kernels of both do with them. */
#ifndef SOLVERS_KRYLOV_KRYLOV_SCALARS_H
#define SOLVERS_KRYLOV_KRYLOV_SCALARS_H

#include "lib/fields/advance_kernels.h"
#include "lib/fields/algebra_kernels.h"
#include "solvers/krylov/recurrence.h"

/* A column that is merely due waits for a multiple of this many iterations, so a batch updates together and
 * yet no column depends on the others. */
enum { UPDATE_PERIOD = 8 };

/* Falls of the residual from its largest value. The first makes an update due; the second nears the accuracy
 * of 16 bits, and cannot wait for the batch. */
#define DUE_FALL 0.1
#define URGENT_FALL 0.002

/* A residual that never falls is still checked this often. */
enum { LONGEST_RUN = 25 * UPDATE_PERIOD, LONGEST_PATIENT_RUN = 5 * LONGEST_RUN };

struct krylov_column {
    double norm2; /* of the iterated residual */
    /* Since it was resumed: */
    double first_norm2, max_norm2, goal_norm2;
    int steps;
    /* As in struct inner_state: */
    int iterations_left;
    bool restarts, has_restarted, is_patient;
    dcomplex rho, beta; /* the method's own */
};

/* What the host looks at. Here and below, arrays are by column, and those of flags are gates (struct
 * columns). */
struct krylov_summary {
    int is_running[MAX_COLUMNS];
    struct krylov_column column[MAX_COLUMNS];
};

struct krylov_scalars {
    struct krylov_summary summary;
    int advances[MAX_COLUMNS];                              /* in the present iteration */
    int starts_afresh[MAX_COLUMNS], continues[MAX_COLUMNS]; /* when it is resumed */
    struct weights weights[MAX_COLUMNS];
    struct advance_weights advance[MAX_COLUMNS];
};

/* Each kernel takes the global sums that precede it, and leaves zeros there. */
struct recurrence_args {
    struct launch launch;
    struct krylov_scalars *scalars;
    struct scalars sums;
};

struct resume_order {
    double reduction;
    int iterations;
    bool restarts, is_patient;
};

/* Its sums are those of the new r, with the shadow or else p as the probe. */
struct resume_args {
    struct launch launch;
    struct krylov_scalars *scalars;
    struct scalars sums;
    struct resume_order order[MAX_COLUMNS];
};

INLINE struct krylov_column *column_of(struct krylov_scalars *scalars, int c)
{
    return &scalars->summary.column[c];
}

/* The first half of a resumption. The method then sets the weights of p = a r + b p, for the second. */
INLINE void take_true_residual(const struct resume_args *a, int c)
{
    struct krylov_column *column = column_of(a->scalars, c);
    const double norm2 = take_sum(a->sums, c, SUM_NORM2), reduction = a->order[c].reduction;
    const bool has_drifted = !(norm2 < 4 * column->norm2); /* the true residual, from the iterated one */
    column->norm2 = column->first_norm2 = column->max_norm2 = norm2;
    column->goal_norm2 = norm2 * reduction * reduction;
    column->steps = 0;
    column->iterations_left = a->order[c].iterations;
    column->restarts = a->order[c].restarts || has_drifted;
    column->is_patient = a->order[c].is_patient;
}

INLINE void set_running(struct krylov_scalars *scalars, int c)
{
    struct krylov_column *column = column_of(scalars, c);
    if (!is_finite(scalars->weights[c].a) || !is_finite(scalars->weights[c].b))
        column->restarts = true;
    column->has_restarted = column->restarts;
    scalars->starts_afresh[c] = column->restarts;
    scalars->continues[c] = !column->restarts;
    scalars->summary.is_running[c] = true;
}

/* The weights of r -= alpha v. Each iteration is counted here. */
INLINE void set_alpha(struct krylov_scalars *scalars, int c, dcomplex alpha)
{
    scalars->advance[c].alpha = alpha;
    scalars->weights[c].a = dcomplex_of(1, 0);
    scalars->weights[c].b = dscale(-1, alpha);
    column_of(scalars, c)->iterations_left--;
}

/* Pauses a column whose numbers are no longer finite, without touching its x. */
INLINE void break_down(struct krylov_scalars *scalars, int c)
{
    scalars->summary.is_running[c] = false;
    column_of(scalars, c)->restarts = true;
}

INLINE bool is_due(const struct krylov_column *column)
{
    const double fall = sqrt(column->norm2 / column->max_norm2);
    if (column->norm2 <= column->goal_norm2 || fall < URGENT_FALL)
        return true;
    if (column->is_patient)
        return column->steps >= LONGEST_PATIENT_RUN;
    return (column->steps % UPDATE_PERIOD == 0 && fall < DUE_FALL) || column->steps >= LONGEST_RUN;
}

/* Lets the column advance with its new norm2 and beta, and pauses it if it is due. Its p then lacks r and
 * beta until it is resumed. */
INLINE void end_iteration(struct krylov_scalars *scalars, int c)
{
    struct krylov_column *column = column_of(scalars, c);
    column->steps++;
    column->max_norm2 = fmax(column->max_norm2, column->norm2);
    column->restarts = !is_finite(column->beta);
    const bool pauses = column->restarts || is_due(column);
    scalars->advance[c].beta = pauses ? dcomplex_of(1, 0) : column->beta;
    scalars->advance[c].renewal = pauses ? 0 : 1;
    scalars->advances[c] = true;
    scalars->summary.is_running[c] = !pauses && column->iterations_left > 0;
}

#endif
