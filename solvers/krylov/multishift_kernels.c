#include "solvers/krylov/multishift_kernels.h"

#include "lib/device/kernel.h"

/* After v = N p: alpha = |r|^2 / p^+ v */
INLINE void shift_alpha_column(const struct shift_args *a, int c)
{
    struct shift_scalars *s = a->scalars;
    if (!s->is_running)
        return;
    take_sum(a->sums, c, SUM_NORM2);
    s->new_alpha = s->norm2 / take_complex_sum(a->sums, c, SUM_PROBE).re;
    s->weights.a = dcomplex_of(1, 0);
    s->weights.b = dcomplex_of(-s->new_alpha, 0);
}

/* A shift's solution and direction follow CG's new alpha and beta. */
INLINE void follow(struct shift_scalars *s, int c, double alpha, double beta)
{
    struct shift_column *column = &s->column[c];
    const double fall = 1 / (1 + alpha * column->shift + alpha * s->beta / s->alpha * (1 - column->fall));
    column->fall = fall;
    column->zeta *= fall;
    column->iterations++;
    s->advance[c].alpha = dcomplex_of(alpha * fall, 0);
    s->advance[c].beta = dcomplex_of(beta * fall * fall, 0);
    s->advance[c].renewal = column->zeta;
}

/* After r -= alpha v, with |r|^2. Numbers that cease to be finite end the run, and leave x as it was. */
INLINE void shift_beta_column(const struct shift_args *a, int c)
{
    struct shift_scalars *s = a->scalars;
    const double norm2 = take_sum(a->sums, c, SUM_NORM2), alpha = s->new_alpha, beta = norm2 / s->norm2;
    s->advances = s->is_running && isfinite(alpha + beta);
    for (int shift = 0; shift < MAX_COLUMNS; shift++)
        s->shift_advances[shift] = s->advances && s->column[shift].is_live;
    if (!s->advances) {
        if (s->is_running)
            s->distance = 0;
        s->is_running = false;
        return;
    }

    for (int shift = 0; shift < MAX_COLUMNS; shift++)
        if (s->column[shift].is_live)
            follow(s, shift, alpha, beta);
    s->weights.b = dcomplex_of(beta, 0);
    s->norm2 = norm2;
    s->alpha = alpha;
    s->beta = beta;
    s->iterations++;
    drop_finished(s);
    s->is_running = s->distance > s->pause_below;
}

COLUMN_KERNEL(shift_alpha, struct shift_args)
COLUMN_KERNEL(shift_beta, struct shift_args)
KERNEL_TABLE(multishift_kernels) = {ENTRY(shift_alpha), ENTRY(shift_beta)};
