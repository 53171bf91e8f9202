#include "solvers/slice_meter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fields are measured with the source's norm scaled to this, so that a tail's squares do not underflow. */
#define MAGNIFIED_SOURCE 1e100

/* Residuals that always pass: relative to the source, and in absolute terms. */
#define DEEPEST_TAIL 1e-200
#define SMALLEST_NORM 1e-290

/* "Near the rounding level" allows for this much more, which a badly conditioned site term may leave. */
#define ROUNDING_MARGIN 1e3

enum { TABLES = 3 };

void slice_meter_create(struct slice_meter *meter, struct pool *pool, const struct fermion *exact,
                        int direction, int max_columns)
{
    *meter = (struct slice_meter){.exact = exact};
    slices_create(&meter->slices, pool, exact->space.layout, direction, max_columns);
    const size_t size = (size_t)max_columns * meter->slices.count;
    meter->residual = pool_take(pool, HOST_MEMORY, TABLES * size * sizeof(double));
    meter->is_open = pool_take(pool, HOST_MEMORY, size * sizeof(bool));
    if (meter->residual) {
        meter->solution[EVEN] = meter->residual + size;
        meter->solution[ODD] = meter->residual + 2 * size;
    }
}

void slice_meter_measure(struct slice_meter *meter, enum form form, const struct field *residual,
                         const struct field *x, const double *source_norm, const struct columns *columns)
{
    const struct slices *slices = &meter->slices;
    const int all = TABLES * slices->columns * slices->count;
    double factor[MAX_COLUMNS];
    meter->form = form;
    meter->parity = space_holds(&residual->space, ODD) ? ODD : EVEN;
    FOR_EACH_COLUMN(c, columns) {
        meter->source_norm[c] = source_norm[c];
        factor[c] = MAGNIFIED_SOURCE / source_norm[c];
    }
    memset(meter->residual, 0, all * sizeof(double));
    const struct sliced_field fields[] = {
        {.field = *residual, .squares = meter->residual},
        {.field = field_on(x, EVEN_SITES), .squares = meter->solution[EVEN]},
        {.field = field_on(x, ODD_SITES), .squares = meter->solution[ODD]}};
    slices_add_squares(slices, fields, COUNT_OF(fields), factor, columns);
    comm_sum(&meter->exact->domain->comm, meter->residual, all);
    for (int n = 0; n < all; n++)
        meter->residual[n] = sqrt(meter->residual[n]) / MAGNIFIED_SOURCE;
}

/* On both parities. */
static double whole_solution(const struct slice_meter *meter, int column, int t)
{
    const int n = column * meter->slices.count + t;
    return hypot(meter->solution[EVEN][n], meter->solution[ODD][n]);
}

/* On the slice that a step leads to. It is 0 beyond a closed boundary, where the solution may be far larger.
 */
static double solution_after_step(const struct slice_meter *meter, int column, int t, int step)
{
    const int count = meter->slices.count, lowest = t + (step < 0 ? step : 0) + abs(step) * count;
    const double *joints = meter->exact->joints[meter->slices.direction];
    double solution = whole_solution(meter, column, (t + step + abs(step) * count) % count);
    for (int n = 0; n < abs(step); n++)
        solution *= joints[(lowest + n) % count];
    return solution;
}

/* On a slice and on those that hop to it. */
static double nearby_solution(const struct slice_meter *meter, int column, int t)
{
    const int far = meter->exact->longest_step;
    double sum = solution_after_step(meter, column, t, -1) + whole_solution(meter, column, t) +
                 solution_after_step(meter, column, t, 1);
    if (far > 1)
        sum += solution_after_step(meter, column, t, -far) + solution_after_step(meter, column, t, far);
    return sum;
}

/* The symmetric form is divided by A, which is near its diagonal. */
static double operator_norm(const struct slice_meter *meter)
{
    const struct fermion *exact = meter->exact;
    return exact->norm_bound / (meter->form == SYMMETRIC ? fmax(1, fabs(exact->diagonal)) : 1);
}

static bool is_cut_off(const struct slice_meter *meter, int t)
{
    const bool is_at_an_end = t == 0 || t == meter->slices.count - 1;
    return meter->exact->has_open_time && meter->slices.direction == 3 && is_at_an_end;
}

struct slice_finding slice_meter_judge(struct slice_meter *meter, int column, double bound, double epsilon)
{
    const double negligible = fmax(DEEPEST_TAIL, SMALLEST_NORM / meter->source_norm[column]);
    struct slice_finding finding = {0};
    for (int t = 0; t < meter->slices.count; t++) {
        const int n = column * meter->slices.count + t;
        const double residual = is_cut_off(meter, t) ? 0 : meter->residual[n];
        const double solution =
            meter->form == WHOLE ? whole_solution(meter, column, t) : meter->solution[meter->parity][n];
        const double rounding =
            epsilon * operator_norm(meter) * nearby_solution(meter, column, t) + negligible;
        const double allowed = bound * solution + rounding;
        const bool passes = residual <= allowed && isfinite(allowed);

        meter->is_open[n] = !passes || residual > ROUNDING_MARGIN * rounding;
        double *share = meter->is_open[n] ? &finding.open_residual : &finding.settled_residual;
        *share = hypot(*share, residual);
        finding.misses += !passes;
        finding.excess = fmax(finding.excess, residual / allowed);
        finding.solution = hypot(finding.solution, solution);
    }
    return finding;
}
