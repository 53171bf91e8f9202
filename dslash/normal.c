#include "dslash/normal.h"

#include <assert.h>

static struct columns shifted_among(const struct normal *normal, const struct columns *columns)
{
    struct columns shifted = {0};
    FOR_EACH_COLUMN(c, columns)
        if (normal->shift[c] != 0)
            columns_add(&shifted, c);
    return shifted;
}

/* `sums` is NULL, or two sets: those of N in, and for shifted columns those of out, with `in` as the probe.
 */
static void multiply(struct normal *normal, struct field *out, const struct field *in, struct sums *sums,
                     const struct columns *columns)
{
    const struct columns shifted = shifted_among(normal, columns);
    double complex shift[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, &shifted)
        shift[c] = normal->shift[c];

    /* out = N^+ (N in) */
    linear_apply(normal->factor, &(struct product){.out = &normal->work, .in = in, .sums = sums}, columns);
    linear_apply(normal->factor, &(struct product){.out = out, .in = &normal->work, .adjoint = true},
                 columns);

    /* out += shift in */
    field_combine(&(struct combination){.out = out,
                                        .x = out,
                                        .b = shift,
                                        .y = in,
                                        .probe = sums ? in : NULL,
                                        .sums = sums ? &sums[1] : NULL},
                  &shifted);
}

static void apply(struct linear *linear, const struct product *product, const struct columns *columns)
{
    assert(!product->sums);
    multiply((struct normal *)linear, product->out, product->in, NULL, columns);
}

/* Without a shift the curvature is |N in|^2, which rounding cannot make negative. */
static int apply_positive(struct linear *linear, struct field *out, const struct field *in, double *curvature,
                          const struct columns *columns)
{
    struct normal *normal = (struct normal *)linear;
    struct sums sums[2] = {0};
    multiply(normal, out, in, sums, columns);
    const int code = domain_sum(linear->domain, sums, shifted_among(normal, columns).count ? 2 : 1);
    FOR_EACH_COLUMN(c, columns)
        curvature[c] = normal->shift[c] != 0 ? sums[1].of[c][SUM_PROBE] : sums[0].of[c][SUM_NORM2];
    return code;
}

struct normal *normal_of(struct pool *pool, struct linear *factor, struct field work)
{
    struct normal *normal = pool_take_object(pool, sizeof *normal, NULL);
    if (!normal)
        return NULL;
    *normal = (struct normal){.linear = *factor, .factor = factor, .work = work};
    normal->linear.apply = apply;
    normal->linear.apply_positive = apply_positive;
    return normal;
}

int normal_residual(struct normal *normal, struct field *r, double *norm, const struct field *x,
                    const struct field *b, const struct columns *columns)
{
    struct sums sums = {0};
    linear_apply(&normal->linear, &(struct product){.out = r, .in = x}, columns);
    field_subtract(r, b, r, &sums, columns);
    const int code = domain_sum(normal->linear.domain, &sums, 1);
    FOR_EACH_COLUMN(c, columns)
        norm[c] = sqrt(sums.of[c][SUM_NORM2]);
    return code;
}
