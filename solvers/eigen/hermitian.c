#include "solvers/eigen/hermitian.h"

int64_t dimension_of(const struct space *space)
{
    const int64_t sites = box_volume(space->layout->geometry.global) / (space->sites == ALL_SITES ? 1 : 2);
    return sites * site_numbers(space);
}

void hermitian_apply(struct hermitian *map, struct field *out, const struct field *in, double root,
                     const struct columns *columns)
{
    const double shift = -root - map->offset;
    double complex weight[MAX_COLUMNS];
    FOR_EACH_COLUMN(c, columns) {
        weight[c] = shift;
        if (map->shifts)
            map->shifts[c] = shift;
    }
    linear_apply(map->linear, &(struct product){.out = out, .in = in}, columns);
    if (!map->shifts && shift != 0)
        field_combine(&(struct combination){.out = out, .x = out, .b = weight, .y = in}, columns);
    map->products += columns->count;
}

int hermitian_check_in(struct hermitian *map)
{
    struct domain *domain = map->linear->domain;
    double wishes = map->watch && map->watch(map->user);
    device_wait(&domain->device, COMPUTE_STREAM);
    if (comm_agree(&domain->comm))
        return domain->status->code;
    comm_max(&domain->comm, &wishes, 1);
    return wishes > 0 ? status_fail(domain->status, CANCELLED, "the search for eigenvectors was cancelled")
                      : SUCCESS;
}

int hermitian_measure(struct hermitian *map, const struct field *v, struct field *work, double *values,
                      double *residuals, const struct columns *columns)
{
    struct domain *domain = map->linear->domain;
    struct sums of_v, of_residual;
    double complex minus_value[MAX_COLUMNS];
    hermitian_apply(map, work, v, 0, columns);
    field_combine(&(struct combination){.x = v, .probe = work, .sums = domain_begin_sum(domain)}, columns);
    if (domain_sum(domain, &of_v))
        return domain->status->code;
    FOR_EACH_COLUMN(c, columns) {
        values[c] = of_v.of[c][SUM_PROBE] / of_v.of[c][SUM_NORM2];
        minus_value[c] = -values[c];
    }
    field_combine(
        &(struct combination){.x = work, .b = minus_value, .y = v, .sums = domain_begin_sum(domain)},
        columns);
    const int code = domain_sum(domain, &of_residual);
    FOR_EACH_COLUMN(c, columns)
        residuals[c] = sqrt(of_residual.of[c][SUM_NORM2] / of_v.of[c][SUM_NORM2]);
    return code;
}
