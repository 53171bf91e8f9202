/* The scalars of solvers/krylov/multishift.h, and the arguments of its recurrence. They live on the device,
 * but the host changes them whenever the recurrence has paused. */
#ifndef SOLVERS_KRYLOV_MULTISHIFT_KERNELS_H
#define SOLVERS_KRYLOV_MULTISHIFT_KERNELS_H

#include "lib/fields/advance_kernels.h"
#include "lib/fields/algebra_kernels.h"
#include "solvers/krylov/recurrence.h"

struct shift_column {
    double shift, zeta, fall;
    double aim; /* of its residual, in the scale of the vectors */
    int iterations;
    bool is_live; /* it has yet to reach that */
};

struct shift_scalars {
    /* Gates: for CG's one column, and for it and each shift in the present iteration. */
    int is_running, advances, shift_advances[MAX_COLUMNS];
    int iterations, max_iterations;
    double norm2;                  /* of r */
    double alpha, beta, new_alpha; /* the first two of the last step */
    double distance;               /* how far the slowest live shift has to fall; 0 if there is none */
    double pause_below;            /* a distance at which the host has work to do */
    struct weights weights;        /* of r -= alpha v, and later of p = r + beta p */
    struct advance_weights advance[MAX_COLUMNS];
    struct shift_column column[MAX_COLUMNS];
};

/* Drops the shifts that are done, and measures the distance. */
INLINE void drop_finished(struct shift_scalars *s)
{
    s->distance = 0;
    for (struct shift_column *column = s->column; column < s->column + MAX_COLUMNS; column++) {
        if (!column->is_live)
            continue;
        const double distance = column->zeta * sqrt(s->norm2) / column->aim;
        column->is_live = distance > 1 && column->iterations < s->max_iterations;
        if (column->is_live)
            s->distance = fmax(s->distance, distance);
    }
}

/* One thread does all shifts. Each kernel takes the global sums that precede it, and leaves zeros there. */
struct shift_args {
    struct launch launch;
    struct shift_scalars *scalars;
    struct scalars sums;
};

struct multishift_kernels {
    struct kernel alpha, beta;
};

#endif
