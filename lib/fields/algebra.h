/* Algebra on fields, for the listed columns. Coefficients are arrays by column. Sums are this rank's part and
 * are added to `sums` (see struct launch_options). An output may also be an input. */
#ifndef LIB_FIELDS_ALGEBRA_H
#define LIB_FIELDS_ALGEBRA_H

#include "lib/fields/algebra_kernels.h"
#include "lib/fields/field.h"

#include <complex.h>

/* out = a x + b y, with SUM_NORM2 = |out|^2 and SUM_PROBE = probe^+ out.
 *
 * It covers the sites of `out`, or without that those of `x`; the other fields may have more. All have one
 * precision. A field that is NULL is left out, and so is a coefficient. An x or a probe of one column serves
 * every column. */
struct combination {
    struct field *out;
    const double complex *a, *b;
    const struct weights *weights; /* NULL, or both of those by column, in device memory */
    const struct field *x, *y, *probe;
    const struct scalars *sums;
    bool negates_second_half; /* of each record of out, before its sums */
};

void field_combine(const struct combination *combination, const struct columns *columns);
void field_zero(struct field *field, const struct columns *columns);
void field_copy(struct field *out, const struct field *in, const struct columns *columns);

/* out = x - y. Either of `out` and `sums` may be NULL. */
void field_subtract(struct field *out, const struct field *x, const struct field *y,
                    const struct scalars *sums, const struct columns *columns);

/* Numbers in (-1, 1) that depend on the global site and the column alone. */
void field_noise(struct field *field, const struct columns *columns);

/* out = factor in, from double to any precision, on the sites of `out`. */
void field_narrow(struct field *out, const double *factor, const struct field *in,
                  const struct columns *columns);

/* total += factor part, then part = 0, on the sites of `part`. `total` is in double precision, `part` in any.
 */
void field_absorb(struct field *total, const double *factor, struct field *part,
                  const struct columns *columns);

#endif
