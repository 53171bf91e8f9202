#include "physics/quarks/propagator.h"

#include <math.h>
#include <string.h>

struct propagator propagator_create(struct pool *pool, const struct domain *domain)
{
    struct propagator propagator;
    for (int c = 0; c < SPINOR; c++)
        propagator.column[c] =
            pool_take(pool, HOST_MEMORY, (size_t)domain->geometry.volume * 2 * SPINOR * sizeof(double));
    return propagator;
}

/* The local number of site n of a local slice. */
static int site_in_slice(const struct geometry *geometry, int direction, int slice, int n)
{
    const int stride = box_stride(geometry->local, direction);
    return direction == 3 ? slice * stride + n
                          : n % stride + (slice + n / stride * geometry->local[direction]) * stride;
}

void slice_norms(double *norms, double *const *columns, int count, int direction, struct domain *domain)
{
    const struct geometry *geometry = &domain->geometry;
    const int slices = geometry->local[direction], sites = geometry->volume / slices;
    memset(norms, 0, geometry->global[direction] * sizeof *norms);
#pragma omp parallel for num_threads(domain->device.threads)
    for (int t = 0; t < slices; t++) {
        double sums[2 * SPINOR] = {0};
        for (int c = 0; c < count; c++) {
            for (int n = 0; n < sites; n++) {
                const double *spinor = &spinor_at(columns[c], site_in_slice(geometry, direction, t, n))->re;
                for (int i = 0; i < COUNT_OF(sums); i++)
                    sums[i] += spinor[i] * spinor[i];
            }
        }
        for (int i = 0; i < COUNT_OF(sums); i++)
            norms[geometry->origin[direction] + t] += sums[i];
    }
    comm_sum(&domain->comm, norms, geometry->global[direction]);
}

void column_combine(double *column, const double *factors, double other_factor, const double *other,
                    const struct domain *domain)
{
    const struct geometry *geometry = &domain->geometry;
    const size_t reals = (size_t)box_stride(geometry->local, 3) * 2 * SPINOR;
#pragma omp parallel for num_threads(domain->device.threads)
    for (int t = 0; t < geometry->local[3]; t++) {
        const double factor = factors ? factors[geometry->origin[3] + t] : 1;
        for (size_t i = t * reals; i < (t + 1) * reals; i++)
            column[i] = factor * column[i] + (other ? other_factor * other[i] : 0);
    }
}

int propagator_sum_slices(const struct propagator *out, const struct propagator *in, int direction,
                          struct domain *domain)
{
    const struct geometry *geometry = &domain->geometry;
    const int slices = geometry->local[direction], sites = geometry->volume / slices;
    struct pool scratch = {.device = &domain->device};
    dcomplex(*sums)[SPINOR][SPINOR] =
        pool_take(&scratch, HOST_MEMORY, geometry->global[direction] * sizeof *sums);
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
        dcomplex(*own)[SPINOR][SPINOR] = sums + geometry->origin[direction];
#pragma omp parallel for collapse(2) num_threads(domain->device.threads)
        for (int t = 0; t < slices; t++)
            for (int c = 0; c < SPINOR; c++)
                for (int n = 0; n < sites; n++) {
                    const dcomplex *spinor =
                        spinor_at(in->column[c], site_in_slice(geometry, direction, t, n));
                    for (int i = 0; i < SPINOR; i++)
                        own[t][c][i] = dadd(own[t][c][i], spinor[i]);
                }
        comm_sum(&domain->comm, (double *)sums, geometry->global[direction] * 2 * SPINOR * SPINOR);
#pragma omp parallel for collapse(2) num_threads(domain->device.threads)
        for (int t = 0; t < slices; t++)
            for (int c = 0; c < SPINOR; c++)
                for (int n = 0; n < sites; n++)
                    memcpy(spinor_at(out->column[c], site_in_slice(geometry, direction, t, n)), own[t][c],
                           sizeof own[t][c]);
    }
    pool_release(&scratch);
    return domain->status->code;
}

static double log_cosh_but_constant(double x)
{
    return fabs(x) + log1p(exp(-2 * fabs(x)));
}

double fall_of(const double *correlator, int slices, int stride)
{
    double least = INFINITY, largest = 0;
    for (int t = 0; t < slices; t++) {
        const double size = fabs(correlator[t * stride]);
        least = size == 0 ? least : fmin(least, size);
        largest = fmax(largest, size);
    }
    return largest == 0 ? 1 : least / largest;
}

double effective_mass(const double *correlator, int slices, int source_slice, int t)
{
    const double distance = slices / 2.0 - t, sign = distance > 0.5 ? 1 : -1;
    const double fall =
        sign * log(correlator[(source_slice + t) % slices] / correlator[(source_slice + t + 1) % slices]);
    if (!(fall > 0) || isinf(fall))
        return NAN;
    double low = 0, high = fall + 1;
    for (int halving = 0; halving < 60; halving++) {
        const double m = (low + high) / 2;
        *(sign * (log_cosh_but_constant(m * distance) - log_cosh_but_constant(m * (distance - 1))) < fall
              ? &low
              : &high) = m;
    }
    return low;
}
