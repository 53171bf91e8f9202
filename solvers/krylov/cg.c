/* Conjugate gradients on the normal equations. Low precision spoils the orthogonality of successive
 * residuals, so beta is Polak and Ribiere's, r_new^+ (r_new - r_old) / |r_old|^2. */
#include "solvers/krylov/krylov.h"

static int step(struct krylov *k, const struct columns *columns)
{
    struct sums of_r = {0};
    double curvature[MAX_COLUMNS];
    if (schur_apply_normal(&k->schur, curvature, k->v, k->t, k->p, k->shift, columns))
        return k->domain->status->code;

    struct advance advance = {0};
    double complex minus_alpha[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        advance.alpha[c] = k->column[c].norm2 / curvature[c];
        minus_alpha[c] = -advance.alpha[c];
    }
    schur_combine(&k->schur, (struct combination){k->r, NULL, minus_alpha, k->r, k->v, k->v, .sums = &of_r},
                  columns);
    if (domain_sum(k->domain, &of_r, 1))
        return k->domain->status->code;

    FOR_EACH_COLUMN(c, columns) {
        struct krylov_column *column = &k->column[c];
        const double norm2 = of_r.of[c][SUM_NORM2], change = creal(minus_alpha[c]) * of_r.of[c][SUM_PROBE];
        if (!isfinite(norm2)) {
            krylov_break_down(column);
            continue;
        }
        column->beta = (change > 0 ? change : norm2) / column->norm2;
        column->norm2 = norm2;
        columns_add(&advance.columns, c);
    }
    krylov_advance(k, &advance);
    return SUCCESS;
}

/* The old direction is first made orthogonal to the new residual, as it is in exact arithmetic. */
static void redirect(struct krylov_column *column, double complex pr, double complex *a, double complex *b)
{
    *a = 1 - column->beta * conj(pr) / column->norm2;
    *b = column->beta;
}

const struct krylov_method cg_method = {"CG", .normal_equations = true, .step = step, .redirect = redirect};
