#include "solvers/krylov/cg_kernels.h"

#include "lib/device/kernel.h"

/* The old direction is first made orthogonal to the new residual, as it is in exact arithmetic. */
INLINE void cg_resume_column(const struct resume_args *a, int c)
{
    const struct krylov_column *column = column_of(a->scalars, c);
    const dcomplex pr = take_complex_sum(a->sums, c, SUM_PROBE);
    take_true_residual(a, c);
    a->scalars->weights[c].a = dsub(dcomplex_of(1, 0), dscale(column->beta.re / column->norm2, dconj(pr)));
    a->scalars->weights[c].b = column->beta;
    set_running(a->scalars, c);
}

/* After v = N p: alpha = |r|^2 / p^+ v */
INLINE void cg_alpha_column(const struct recurrence_args *a, int c)
{
    if (!a->scalars->summary.is_running[c])
        return;
    take_sum(a->sums, c, SUM_NORM2);
    const double curvature = take_complex_sum(a->sums, c, SUM_PROBE).re;
    set_alpha(a->scalars, c, dcomplex_of(column_of(a->scalars, c)->norm2 / curvature, 0));
}

/* After r -= alpha v, with |r|^2 and v^+ r. */
INLINE void cg_beta_column(const struct recurrence_args *a, int c)
{
    struct krylov_column *column = column_of(a->scalars, c);
    a->scalars->advances[c] = false;
    if (!a->scalars->summary.is_running[c])
        return;
    const double norm2 = take_sum(a->sums, c, SUM_NORM2), vr = take_complex_sum(a->sums, c, SUM_PROBE).re;
    const double change = -a->scalars->advance[c].alpha.re * vr; /* r^+ (r - the old r) */
    if (!isfinite(norm2)) {
        break_down(a->scalars, c);
        return;
    }
    column->beta = dcomplex_of((change > 0 ? change : norm2) / column->norm2, 0);
    column->norm2 = norm2;
    end_iteration(a->scalars, c);
}

COLUMN_KERNEL(cg_resume, struct resume_args)
COLUMN_KERNEL(cg_alpha, struct recurrence_args)
COLUMN_KERNEL(cg_beta, struct recurrence_args)
KERNEL_TABLE(cg_kernels) = {ENTRY(cg_resume), ENTRY(cg_alpha), ENTRY(cg_beta)};
