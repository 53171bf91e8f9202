#include "dslash/normal.h"

#include "lib/device/scalars.h"

/* out = N^+ (N in), with the sums of N in */
static void multiply_twice(struct normal *normal, const struct product *product, const struct scalars *sums,
                           const struct columns *columns)
{
    linear_apply(normal->factor, &(struct product){.out = &normal->work, .in = product->in, .sums = sums},
                 columns);
    linear_apply(normal->factor, &(struct product){.out = product->out, .in = &normal->work, .adjoint = true},
                 columns);
}

static void apply(struct linear *linear, const struct product *product, const struct columns *columns)
{
    struct normal *normal = (struct normal *)linear;
    struct columns shifted = {.gate = columns->gate}, unshifted = shifted;
    double complex shift[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        shift[c] = normal->shift[c];
        columns_add(shift[c] != 0 ? &shifted : &unshifted, c);
    }

    /* Without a shift in^+ out is |N in|^2, which rounding cannot make negative. */
    const struct scalars *sums = product->sums;
    const struct scalars curvature = sums ? scalars_part(*sums, SUM_PROBE, 1) : (struct scalars){0};
    if (unshifted.count)
        multiply_twice(normal, product, sums ? &curvature : NULL, &unshifted);
    if (!shifted.count)
        return;

    /* out += shift in */
    multiply_twice(normal, product, NULL, &shifted);
    field_combine(&(struct combination){.out = product->out,
                                        .x = product->out,
                                        .b = shift,
                                        .y = product->in,
                                        .probe = sums ? product->in : NULL,
                                        .sums = sums},
                  &shifted);
}

struct normal *normal_of(struct pool *pool, struct linear *factor, struct field work)
{
    struct normal *normal = pool_take_object(pool, sizeof *normal, NULL);
    if (!normal)
        return NULL;
    *normal = (struct normal){.linear = *factor, .factor = factor, .work = work};
    normal->linear.apply = apply;
    normal->linear.is_positive = true;
    return normal;
}

int normal_residual(struct normal *normal, struct field *r, double *norm, const struct field *x,
                    const struct field *b, const struct columns *columns)
{
    struct domain *domain = normal->linear.domain;
    struct sums sums;
    linear_apply(&normal->linear, &(struct product){.out = r, .in = x}, columns);
    field_subtract(r, b, r, domain_begin_sum(domain), columns);
    const int code = domain_sum(domain, &sums);
    FOR_EACH_COLUMN(c, columns)
        norm[c] = sqrt(sums.of[c][SUM_NORM2]);
    return code;
}
