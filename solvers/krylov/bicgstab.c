#include "solvers/krylov/bicgstab.h"

#include "solvers/krylov/krylov.h"

/* The new residual's norm and its product with the shadow follow from sums over s and t, which leaves two
 * global sums to an iteration. s overwrites r. */
static int step(struct krylov *k, const struct columns *columns)
{
    struct linear *linear = k->inner.linear;
    struct domain *domain = linear->domain;
    struct field *r = &k->inner.residual;

    /* v = N p, with w^+ v */
    struct sums of_v = {0};
    linear_apply(linear, &(struct product){.out = &k->v, .in = &k->p, .probe = &k->shadow, .sums = &of_v},
                 columns);
    if (domain_sum(domain, &of_v, 1))
        return domain->status->code;

    struct advance advance = {.t = &k->t, .v = &k->v};
    double complex minus_alpha[MAX_COLUMNS];
    struct columns sound = {0};
    FOR_EACH_COLUMN(c, columns) {
        advance.alpha[c] = k->column[c].rho / complex_sum(&of_v, c, SUM_PROBE);
        minus_alpha[c] = -advance.alpha[c];
        if (is_finite(advance.alpha[c]))
            columns_add(&sound, c);
        else
            krylov_break_down(k, c);
    }

    /* s = r - alpha v, with |s|^2 and w^+ s */
    struct sums both[2] = {0}, *of_s = &both[0], *of_t = &both[1];
    field_combine(
        &(struct combination){
            .out = r, .x = r, .b = minus_alpha, .y = &k->v, .probe = &k->shadow, .sums = of_s},
        &sound);

    /* t = N s, with |t|^2, w^+ t and t^+ s */
    linear_apply(linear, &(struct product){.out = &k->t, .in = r, .probe = &k->shadow, .sums = of_t}, &sound);
    if (domain_sum(domain, both, 2))
        return domain->status->code;

    struct columns advancing = {0};
    FOR_EACH_COLUMN(c, &sound) {
        struct krylov_column *column = &k->column[c];
        const double ss = of_s->of[c][SUM_NORM2], tt = of_t->of[c][SUM_NORM2];
        const double complex ts = complex_sum(of_t, c, SUM_OUT_X), omega = tt > 0 ? ts / tt : 0;
        if (!isfinite(ss + tt)) {
            krylov_break_down(k, c);
            continue;
        }
        /* w^+ (s - omega t) and |s - omega t|^2 */
        const double complex rho = complex_sum(of_s, c, SUM_PROBE) - omega * complex_sum(of_t, c, SUM_PROBE);
        column->norm2 = fmax(0, ss - 2 * creal(conj(omega) * ts) + creal(conj(omega) * omega) * tt);
        column->beta = rho / column->rho * advance.alpha[c] / omega;
        column->rho = rho;
        advance.omega[c] = omega;
        columns_add(&advancing, c);
    }
    krylov_advance(k, &advance, &advancing);
    return SUCCESS;
}

/* beta is proportional to rho, so it follows that of the true residual. */
static void redirect(struct krylov_column *column, double complex rho, double complex *a, double complex *b)
{
    *a = 1;
    *b = column->beta * rho / column->rho;
    column->rho = rho;
}

struct inner *bicgstab_of(struct pool *pool, struct linear *linear, int max_columns)
{
    static const struct recurrence recurrence = {.has_shadow = true, .step = step, .redirect = redirect};
    struct krylov *krylov = krylov_create(pool, &recurrence, linear, max_columns);
    if (!krylov)
        return NULL;
    krylov->t = linear_field(pool, linear, max_columns);

    /* The first residual, the usual shadow, is a poor one for a point source: later ones soon vanish on its
     * site. */
    const struct columns one = first_columns(1);
    krylov->shadow = linear_field(pool, linear, 1);
    field_noise(&krylov->shadow, &one);
    return &krylov->inner;
}
