#include "solvers/audit.h"

#include "lib/fields/algebra.h"
#include "solvers/slice_meter.h"

#include <float.h>

/* Rounding x moves M x by at most epsilon / 2 |M| |x|. A solver's own measure of a slice has the odd sites
 * alone, and another rank grid rounds differently, so each slice gets twice the solver's allowance for that.
 */
static struct audit_finding judge(const struct audit *audit, struct slice_meter *meter, int column)
{
    const struct slice_finding slices =
        slice_meter_judge(meter, column, audit->slice_bound, 2 * DBL_EPSILON + audit->epsilon / 2);
    const double residual = hypot(slices.open_residual, slices.settled_residual);
    const double rounding =
        fmax(DBL_EPSILON, audit->epsilon) / 2 * meter->exact->norm_bound * slices.solution;
    return (struct audit_finding){.residual = residual,
                                  .meets_tolerance =
                                      residual <= audit->tolerance + rounding && isfinite(rounding),
                                  .missed_slices = audit->slice_bound > 0 ? slices.misses : 0};
}

static void measure(struct audit_finding *findings, const struct audit *audit, struct hopper *hopper,
                    struct slice_meter *meter, const struct field *x, const struct field *b, struct field *r)
{
    const struct columns all = first_columns(field_columns(r)), *columns = &all;
    struct sums sums;
    field_combine(&(struct combination){.x = b, .sums = domain_begin_sum(hopper->fermion->domain)}, columns);
    /* r = K x + b - A x */
    for (int parity = 0; parity < 2; parity++)
        hop_apply(hopper,
                  &(struct hop){.parity = parity, .out = r, .in = x, .addend = b, .x = x, .term = TERM_ON_X},
                  columns);
    if (domain_sum(hopper->fermion->domain, &sums))
        return;

    double source_norm[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns)
        source_norm[c] = sums.of[c][SUM_NORM2] == 0 ? 1 : sqrt(sums.of[c][SUM_NORM2]);
    slice_meter_measure(meter, WHOLE, r, x, source_norm, columns);
    FOR_EACH_COLUMN(c, columns) {
        findings[c] = judge(audit, meter, c);
        if (sums.of[c][SUM_NORM2] == 0 && findings[c].residual != 0) /* only zero solves for a zero source */
            findings[c] = (struct audit_finding){.residual = INFINITY};
    }
}

int audit_solutions(struct audit_finding *findings, const struct audit *audit, const struct fermion *exact,
                    const struct field *x, const struct field *b, int count)
{
    struct domain *domain = exact->domain;
    struct pool scratch = {.device = &domain->device};
    struct hopper *hopper = hopper_of(&scratch, exact, count);
    struct field residual = field_like(&scratch, b, count);
    struct slice_meter meter;
    slice_meter_create(&meter, &scratch, exact, audit->slice_direction, count);
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        measure(findings, audit, hopper, &meter, x, b, &residual);
    pool_release(&scratch);
    return comm_agree(&domain->comm);
}
