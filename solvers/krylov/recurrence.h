/* For the kernels that run a method's recurrence. */
#ifndef SOLVERS_KRYLOV_RECURRENCE_H
#define SOLVERS_KRYLOV_RECURRENCE_H

#include "lib/base/su3.h"
#include "lib/device/launch.h"

/* Reads a sum, and leaves a zero for the next. */
INLINE double take_sum(struct scalars sums, int column, int index)
{
    double *place = scalars_of(sums, column) + index;
    const double sum = *place;
    *place = 0;
    return sum;
}

INLINE dcomplex take_complex_sum(struct scalars sums, int column, int index)
{
    return dcomplex_of(take_sum(sums, column, index), take_sum(sums, column, index + 1));
}

INLINE bool is_finite(dcomplex z)
{
    return isfinite(z.re) && isfinite(z.im);
}

/* A kernel whose body is `void name_column(const ARGS *, int column)`. */
#define COLUMN_KERNEL(name, type)                                      \
    INLINE void name##_item(const type *a, struct work work)           \
    {                                                                  \
        for (int slot = work.first_slot; slot < work.end_slot; slot++) \
            name##_column(a, a->launch.columns.index[slot]);           \
    }                                                                  \
    KERNEL(name, name##_item, type, 0)

#endif
