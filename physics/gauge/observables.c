#include "physics/gauge/observables.h"

/* sums[4 mu + nu] for the plane mu < nu, and sums[0] for the links. */
enum { SUMS = 16 };

/* Without `volatile`, gcc 12's vectoriser drops the rounding. */
static double rounded_to_single(double value)
{
    const volatile float rounded = (float)value;
    return rounded;
}

static inline su3 link_of(const struct gauge *gauge, int at, int mu, bool in_single)
{
    su3 u = *gauge_link(gauge, at, mu);
    for (int i = 0; in_single && i < 9; i++)
        u.e[i / 3][i % 3] =
            dcomplex_of(rounded_to_single(u.e[i / 3][i % 3].re), rounded_to_single(u.e[i / 3][i % 3].im));
    return u;
}

static void add_site(double sums[SUMS], const struct gauge *gauge, int site, bool in_single)
{
    const struct gauge_site s = gauge_locate(&gauge->geometry, site);
    for (int mu = 0; mu < 4; mu++) {
        sums[0] += su3_trace(link_of(gauge, s.at, mu, in_single)).re;
        for (int nu = mu + 1; nu < 4; nu++) {
            const su3 one_way = su3_mul(link_of(gauge, s.at, mu, in_single),
                                        link_of(gauge, s.at + s.forward[mu], nu, in_single));
            const su3 other_way = su3_mul(link_of(gauge, s.at, nu, in_single),
                                          link_of(gauge, s.at + s.forward[nu], mu, in_single));
            sums[4 * mu + nu] += su3_overlap(one_way, other_way);
        }
    }
}

static int measure(struct gauge_averages *averages, const struct gauge *gauge, bool in_single,
                   struct domain *domain)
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
                add_site(partial[plane], gauge, site, in_single);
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

int measure_gauge(struct gauge_averages *averages, const struct gauge *gauge, struct domain *domain)
{
    return measure(averages, gauge, false, domain);
}

int measure_gauge_in_single(struct gauge_averages *averages, const struct gauge *gauge, struct domain *domain)
{
    return measure(averages, gauge, true, domain);
}

static su3 product_across_box(const struct gauge *gauge, int mu, int line)
{
    const int *local = gauge->geometry.local, stride = box_stride(local, mu);
    const int first = line % stride + line / stride * stride * local[mu];
    su3 product = gauge_links_of(gauge, first)[mu];
    for (int step = 1; step < local[mu]; step++)
        product = su3_mul(product, gauge_links_of(gauge, first + step * stride)[mu]);
    return product;
}

/* Each round puts this rank's part of a loop before what the next rank has so far. */
int measure_polyakov_loops(dcomplex loops[4], const struct gauge *gauge, struct domain *domain)
{
    const struct geometry *geometry = &gauge->geometry;
    for (int mu = 0; mu < 4; mu++) {
        const int lines = geometry->volume / geometry->local[mu];
        struct pool scratch = {.device = &domain->device};
        su3 *own = pool_take(&scratch, HOST_MEMORY, lines * sizeof *own);
        su3 *loop = pool_take(&scratch, HOST_MEMORY, lines * sizeof *loop);
        loops[mu] = dcomplex_of(0, 0);
        if (!comm_agree(&domain->comm) && !domain->device.dry) {
#pragma omp parallel for num_threads(domain->device.threads)
            for (int line = 0; line < lines; line++)
                loop[line] = own[line] = product_across_box(gauge, mu, line);
            for (int round = 1; round < geometry->grid[mu]; round++) {
                take_from_next_rank(loop, lines, mu, domain);
                for (int line = 0; line < lines; line++)
                    loop[line] = su3_mul(own[line], loop[line]);
            }
            for (int line = 0; line < lines; line++)
                loops[mu] =
                    dadd(loops[mu], dscale(1.0 / 3 / lines / domain->comm.size, su3_trace(loop[line])));
            comm_sum(&domain->comm, &loops[mu].re, 2);
        }
        pool_release(&scratch);
    }
    return domain->status->code;
}
