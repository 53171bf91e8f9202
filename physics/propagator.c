#include "physics/propagator.h"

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

void propagator_add_point(struct propagator *source, const struct domain *domain, const int at[4])
{
    const struct geometry *geometry = &domain->geometry;
    int x[4];
    for (int mu = 0; mu < 4; mu++) {
        x[mu] = at[mu] - geometry->origin[mu];
        if (x[mu] < 0 || x[mu] >= geometry->local[mu])
            return;
    }
    for (int c = 0; c < SPINOR && !device_skips_work(&domain->device); c++)
        source->column[c][2 * (box_index(geometry->local, x) * SPINOR + c)] += 1;
}

void propagator_slice_norms(double *correlator, const struct propagator *propagator, struct domain *domain)
{
    const struct geometry *geometry = &domain->geometry;
    const int slices = geometry->local[3], sites = geometry->volume / slices;
    memset(correlator, 0, geometry->global[3] * sizeof *correlator);
#pragma omp parallel for num_threads(domain->device.threads)
    for (int t = 0; t < slices; t++) {
        double sums[2 * SPINOR] = {0};
        for (int c = 0; c < SPINOR; c++) {
            const double *spinor = propagator->column[c] + (size_t)t * sites * COUNT_OF(sums);
            for (int site = 0; site < sites; site++, spinor += COUNT_OF(sums))
                for (int i = 0; i < COUNT_OF(sums); i++)
                    sums[i] += spinor[i] * spinor[i];
        }
        for (int i = 0; i < COUNT_OF(sums); i++)
            correlator[geometry->origin[3] + t] += sums[i];
    }
    comm_sum(&domain->comm, correlator, geometry->global[3]);
}

static double log_cosh_but_constant(double x)
{
    return fabs(x) + log1p(exp(-2 * fabs(x)));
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
