#include "solvers/krylov/cg.h"

#include "solvers/krylov/krylov.h"

static int step(struct krylov *k, const struct columns *columns)
{
    struct linear *linear = k->inner.linear;
    struct domain *domain = linear->domain;
    struct field *r = &k->inner.residual;

    /* v = N p, with p^+ v */
    double curvature[MAX_COLUMNS];
    if (linear->apply_positive(linear, &k->v, &k->p, curvature, columns))
        return domain->status->code;

    struct advance advance = {0};
    double complex minus_alpha[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        advance.alpha[c] = k->column[c].norm2 / curvature[c];
        minus_alpha[c] = -advance.alpha[c];
    }

    /* r -= alpha v, with |r|^2 and v^+ r */
    struct sums of_r = {0};
    field_combine(
        &(struct combination){.out = r, .x = r, .b = minus_alpha, .y = &k->v, .probe = &k->v, .sums = &of_r},
        columns);
    if (domain_sum(domain, &of_r, 1))
        return domain->status->code;

    struct columns advancing = {0};
    FOR_EACH_COLUMN(c, columns) {
        struct krylov_column *column = &k->column[c];
        const double norm2 = of_r.of[c][SUM_NORM2];
        const double change = creal(minus_alpha[c]) * of_r.of[c][SUM_PROBE]; /* r^+ (r - the old r) */
        if (!isfinite(norm2)) {
            krylov_break_down(k, c);
            continue;
        }
        column->beta = (change > 0 ? change : norm2) / column->norm2;
        column->norm2 = norm2;
        columns_add(&advancing, c);
    }
    krylov_advance(k, &advance, &advancing);
    return SUCCESS;
}

/* The old direction is first made orthogonal to the new residual, as it is in exact arithmetic. */
static void redirect(struct krylov_column *column, double complex pr, double complex *a, double complex *b)
{
    *a = 1 - column->beta * conj(pr) / column->norm2;
    *b = column->beta;
}

struct inner *cg_of(struct pool *pool, struct linear *positive, int max_columns)
{
    static const struct recurrence recurrence = {.step = step, .redirect = redirect};
    struct krylov *krylov = krylov_create(pool, &recurrence, positive, max_columns);
    return krylov ? &krylov->inner : NULL;
}
