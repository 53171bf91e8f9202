#include "solvers/krylov/gmres_kernels.h"

#include "lib/device/kernel.h"

INLINE double magnitude(dcomplex z)
{
    return sqrt(dnorm2(z));
}

INLINE void gmres_start_column(const struct gmres_start_args *a, int c)
{
    struct gmres_summary *summary = a->scalars.summary;
    struct gmres_column *column = &a->scalars.column[c];
    const double norm2 = take_sum(a->scalars.residual, c, 0), norm = sqrt(norm2);
    for (int j = 0; j <= a->length; j++)
        a->scalars.norms2[j * MAX_COLUMNS + c] = j == 0 ? norm2 : 0;
    column->norm[0] = norm;
    if (a->has_goals) {
        column->reduction = a->reduction[c];
        summary->iterations_left[c] = a->iterations[c];
    }
    column->g[0] = dcomplex_of(norm, 0);
    summary->steps[c] = 0;
    summary->wants_cycle[c] = false;
    summary->is_running[c] = norm > 0 && norm < INFINITY;
}

/* h[j][i], before any rotation. */
INLINE dcomplex entry_of(const struct gmres_scalars *s, int c, int j, int i)
{
    const double *norm = s->column[c].norm;
    const dcomplex *products = (const dcomplex *)scalars_of(products_of_step(s, j), c);
    return dscale(1 / (norm[i] * norm[j]), products[i]);
}

/* Fills in column j of h and makes it triangular, after which |g[j + 1]| is the residual. False if it is of
 * no use. */
INLINE bool rotate(const struct gmres_scalars *s, int c, int j)
{
    struct gmres_column *column = &s->column[c];
    dcomplex diagonal = entry_of(s, c, j, 0);
    for (int i = 0; i < j; i++) {
        const dcomplex cosine = column->cosine[i], sine = column->sine[i], lower = entry_of(s, c, j, i + 1);
        column->h[j][i] = dadd(dmul(dconj(cosine), diagonal), dmul(dconj(sine), lower));
        diagonal = dsub(dmul(cosine, lower), dmul(sine, diagonal));
    }
    column->norm[j + 1] = sqrt(s->norms2[(j + 1) * MAX_COLUMNS + c]);
    const double below = column->norm[j + 1] / BASIS_NORM, size = sqrt(dnorm2(diagonal) + below * below);
    if (!(size > 0 && size < INFINITY))
        return false;
    column->cosine[j] = dscale(1 / size, diagonal);
    column->sine[j] = dcomplex_of(below / size, 0);
    column->h[j][j] = dcomplex_of(size, 0);
    column->g[j + 1] = dscale(-below / size, column->g[j]);
    column->g[j] = dmul(dconj(column->cosine[j]), column->g[j]);
    return true;
}

/* Solves h y = g, with y in place of g, and sets weights[j] = y_j / |v_j|. */
INLINE void solve_triangle(dcomplex *weights, struct gmres_column *column, int steps)
{
    for (int j = steps - 1; j >= 0; j--) {
        dcomplex rest = column->g[j];
        for (int k = j + 1; k < steps; k++)
            rest = dsub(rest, dmul(column->h[k][j], column->g[k]));
        column->g[j] = dscale(1 / column->h[j][j].re, rest);
        weights[j] = dscale(1 / column->norm[j], column->g[j]);
    }
}

/* Stops the column if step j is its last. */
INLINE void judge_step(const struct gmres_rotate_args *a, int c, int j)
{
    struct gmres_summary *summary = a->scalars.summary;
    struct gmres_column *column = &a->scalars.column[c];
    const bool is_of_use = rotate(&a->scalars, c, j);
    const int steps = is_of_use ? j + 1 : j;
    const double fall = magnitude(column->g[steps]) / column->norm[0];
    summary->steps[c] = steps;
    summary->iterations_left[c]--;

    const bool wants_more =
        is_of_use && fall > column->reduction && summary->iterations_left[c] > 0 && !a->is_cancelled;
    if (wants_more && steps < a->length)
        return;
    summary->is_running[c] = false;
    summary->wants_cycle[c] = wants_more;
    column->reduction /= fall;
    solve_triangle((dcomplex *)scalars_of(a->scalars.weights, c), column, steps);
}

INLINE void gmres_rotate_column(const struct gmres_rotate_args *a, int c)
{
    for (int j = a->first; j < a->end; j++) {
        const struct scalars products = products_of_step(&a->scalars, j);
        if (a->scalars.summary->is_running[c])
            judge_step(a, c, j);
        for (int n = 0; n < products.count; n++)
            scalars_of(products, c)[n] = 0;
    }
}

COLUMN_KERNEL(gmres_start, struct gmres_start_args)
COLUMN_KERNEL(gmres_rotate, struct gmres_rotate_args)
KERNEL_TABLE(gmres_kernels) = {ENTRY(gmres_start), ENTRY(gmres_rotate)};
