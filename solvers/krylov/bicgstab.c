/* BiCGStab (van der Vorst, 1992). The new residual's norm and its product with the shadow follow from sums
 * over s and t, which leaves two global sums to an iteration. s overwrites r. */
#include "solvers/krylov/krylov.h"

static int step(struct krylov *k, const struct columns *columns)
{
    struct sums of_v = {0};
    schur_apply(&k->schur, &(struct product){k->v, k->p, &k->shadow, .sums = &of_v}, columns);
    if (domain_sum(k->domain, &of_v, 1))
        return k->domain->status->code;

    struct advance advance = {0};
    double complex minus_alpha[MAX_COLUMNS];
    struct columns sound = {0};
    FOR_EACH_COLUMN(c, columns) {
        advance.alpha[c] = k->column[c].rho / complex_sum(&of_v, c, SUM_PROBE);
        minus_alpha[c] = -advance.alpha[c];
        if (is_finite(advance.alpha[c]))
            columns_add(&sound, c);
        else
            krylov_break_down(&k->column[c]);
    }

    struct sums both[2] = {0}, *of_s = &both[0], *of_t = &both[1];
    field_combine(&(struct combination){k->r, NULL, minus_alpha, k->r, k->v, &k->shadow, .sums = of_s},
                  &sound);
    schur_apply(&k->schur, &(struct product){k->t, k->r, &k->shadow, .sums = of_t}, &sound);
    if (domain_sum(k->domain, both, 2))
        return k->domain->status->code;

    FOR_EACH_COLUMN(c, &sound) {
        struct krylov_column *column = &k->column[c];
        const double ss = of_s->of[c][SUM_NORM2], tt = of_t->of[c][SUM_NORM2];
        const double complex ts = complex_sum(of_t, c, SUM_OUT_X), omega = tt > 0 ? ts / tt : 0;
        if (!isfinite(ss + tt)) {
            krylov_break_down(column);
            continue;
        }
        const double complex rho = complex_sum(of_s, c, SUM_PROBE) - omega * complex_sum(of_t, c, SUM_PROBE);
        column->norm2 = fmax(0, ss - 2 * creal(conj(omega) * ts) + creal(conj(omega) * omega) * tt);
        column->beta = rho / column->rho * advance.alpha[c] / omega;
        column->rho = rho;
        advance.omega[c] = omega;
        columns_add(&advance.columns, c);
    }
    krylov_advance(k, &advance);
    return SUCCESS;
}

static void redirect(struct krylov_column *column, double complex rho, double complex *a, double complex *b)
{
    *a = 1;
    *b = column->beta * rho / column->rho;
    column->rho = rho;
}

const struct krylov_method bicgstab_method = {"BiCGStab", .uses_shadow = true, .step = step,
                                              .redirect = redirect};
