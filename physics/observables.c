#include "physics/observables.h"

/* sums[4 mu + nu] for the plane mu < nu, and sums[0] for the links. */
enum { SUMS = 16 };

static void add_site(double sums[SUMS], const struct gauge *gauge, int site)
{
    const struct gauge_site s = gauge_locate(&gauge->geometry, site);
    for (int mu = 0; mu < 4; mu++) {
        sums[0] += su3_trace(*gauge_link(gauge, s.at, mu)).re;
        for (int nu = mu + 1; nu < 4; nu++) {
            const su3 one_way =
                su3_mul(*gauge_link(gauge, s.at, mu), *gauge_link(gauge, s.at + s.forward[mu], nu));
            const su3 other_way =
                su3_mul(*gauge_link(gauge, s.at, nu), *gauge_link(gauge, s.at + s.forward[nu], mu));
            double trace = 0;
            for (int i = 0; i < 9; i++)
                trace += dmul(one_way.e[i / 3][i % 3], dconj(other_way.e[i / 3][i % 3])).re;
            sums[4 * mu + nu] += trace;
        }
    }
}

int measure_gauge(struct gauge_averages *averages, const struct gauge *gauge, struct domain *domain)
{
    const struct geometry *geometry = &gauge->geometry;
    const int planes = geometry->local[2] * geometry->local[3], plane_sites = geometry->volume / planes;
    struct pool scratch = {.device = &domain->device};
    double(*partial)[SUMS] = pool_take(&scratch, HOST_MEMORY, planes * sizeof *partial);
    double sums[SUMS] = {0};
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
#pragma omp parallel for num_threads(domain->device.threads)
        for (int plane = 0; plane < planes; plane++)
            for (int site = plane * plane_sites; site < (plane + 1) * plane_sites; site++)
                add_site(partial[plane], gauge, site);
        for (int n = 0; n < planes * SUMS; n++)
            sums[n % SUMS] += partial[n / SUMS][n % SUMS];
        comm_sum(&domain->comm, sums, SUMS);
    }
    pool_release(&scratch);

    const double weight = 1 / (3 * (double)box_volume(geometry->global));
    *averages = (struct gauge_averages){.link = weight * sums[0] / 4};
    for (int mu = 0; mu < 4; mu++) {
        for (int nu = mu + 1; nu < 4; nu++) {
            averages->plane[mu][nu] = weight * sums[4 * mu + nu];
            *(nu == 3 ? &averages->temporal_plaquette : &averages->spatial_plaquette) +=
                averages->plane[mu][nu] / 3;
        }
    }
    averages->plaquette = (averages->spatial_plaquette + averages->temporal_plaquette) / 2;
    return domain->status->code;
}
