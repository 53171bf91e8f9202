#include "solvers/krylov/bicgstab_kernels.h"

#include "lib/device/kernel.h"

/* beta is proportional to rho, so it follows that of the true residual. */
INLINE void bicgstab_resume_column(const struct resume_args *a, int c)
{
    struct krylov_column *column = column_of(a->scalars, c);
    const dcomplex rho = take_complex_sum(a->sums, c, SUM_PROBE);
    take_true_residual(a, c);
    a->scalars->weights[c].a = dcomplex_of(1, 0);
    a->scalars->weights[c].b = dmul(column->beta, ddiv(rho, column->rho));
    column->rho = rho;
    set_running(a->scalars, c);
}

/* After v = N p: alpha = rho / w^+ v */
INLINE void bicgstab_alpha_column(const struct recurrence_args *a, int c)
{
    if (!a->scalars->summary.is_running[c])
        return;
    take_sum(a->sums, c, SUM_NORM2);
    const dcomplex alpha = ddiv(column_of(a->scalars, c)->rho, take_complex_sum(a->sums, c, SUM_PROBE));
    set_alpha(a->scalars, c, alpha);
    if (!is_finite(alpha))
        break_down(a->scalars, c);
}

/* After t = N s. The new residual's norm and its product with the shadow follow from the sums over s and t,
 * which leaves two global sums to an iteration. */
INLINE void bicgstab_beta_column(const struct recurrence_args *a, int c)
{
    struct krylov_column *column = column_of(a->scalars, c);
    struct advance_weights *advance = &a->scalars->advance[c];
    a->scalars->advances[c] = false;
    if (!a->scalars->summary.is_running[c])
        return;
    const double ss = take_sum(a->sums, c, SUM_NORM2), tt = take_sum(a->sums, c, SUMS_OF_S + SUM_NORM2);
    const dcomplex ws = take_complex_sum(a->sums, c, SUM_PROBE);
    const dcomplex wt = take_complex_sum(a->sums, c, SUMS_OF_S + SUM_PROBE);
    const dcomplex ts = take_complex_sum(a->sums, c, SUMS_OF_S + SUM_OUT_X);
    if (!isfinite(ss + tt)) {
        break_down(a->scalars, c);
        return;
    }
    const dcomplex omega = dscale(tt > 0 ? 1 / tt : 0, ts);

    /* w^+ (s - omega t) and |s - omega t|^2 */
    const dcomplex rho = dsub(ws, dmul(omega, wt));
    column->norm2 = fmax(0.0, ss - 2 * dmul(dconj(omega), ts).re + dnorm2(omega) * tt);
    column->beta = dmul(ddiv(rho, column->rho), ddiv(advance->alpha, omega));
    column->rho = rho;
    advance->omega = omega;
    end_iteration(a->scalars, c);
}

COLUMN_KERNEL(bicgstab_resume, struct resume_args)
COLUMN_KERNEL(bicgstab_alpha, struct recurrence_args)
COLUMN_KERNEL(bicgstab_beta, struct recurrence_args)
KERNEL_TABLE(bicgstab_kernels) = {ENTRY(bicgstab_resume), ENTRY(bicgstab_alpha), ENTRY(bicgstab_beta)};
