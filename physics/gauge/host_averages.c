#include "physics/gauge/host_averages.h"

/* Without `volatile`, gcc 12's vectoriser drops the rounding. */
static double rounded_to_single(double value)
{
    const volatile float rounded = (float)value;
    return rounded;
}

static inline su3 link_of(const struct host_gauge *gauge, int at, int mu, bool in_single)
{
    su3 u = *host_link(gauge, at, mu);
    for (int i = 0; in_single && i < 3; i++)
        for (int j = 0; j < 3; j++)
            u.e[i][j] = dcomplex_of(rounded_to_single(u.e[i][j].re), rounded_to_single(u.e[i][j].im));
    return u;
}

static void add_site(struct trace_sums *sums, const struct host_gauge *gauge, int site, bool in_single)
{
    const struct host_site s = host_locate(&gauge->geometry, site);
    for (int mu = 0; mu < 4; mu++) {
        sums->link += su3_trace(link_of(gauge, s.at, mu, in_single)).re;
        for (int nu = mu + 1; nu < 4; nu++) {
            /* Re tr U_mu(x) U_nu(x + mu) (U_nu(x) U_mu(x + nu))^+ */
            const su3 one_way = su3_mul(link_of(gauge, s.at, mu, in_single),
                                        link_of(gauge, s.at + s.forward[mu], nu, in_single));
            const su3 other_way = su3_mul(link_of(gauge, s.at, nu, in_single),
                                          link_of(gauge, s.at + s.forward[nu], mu, in_single));
            sums->plane[mu][nu] += su3_overlap(one_way, other_way);
        }
    }
}

static void add_sums(struct trace_sums *total, const struct trace_sums *part)
{
    total->link += part->link;
    for (int mu = 0; mu < 4; mu++)
        for (int nu = mu + 1; nu < 4; nu++)
            total->plane[mu][nu] += part->plane[mu][nu];
}

/* Each xy plane of the box has sums of its own, and these are added in order. */
static int measure(struct gauge_averages *averages, const struct host_gauge *gauge, bool in_single,
                   struct domain *domain)
{
    const struct geometry *geometry = &gauge->geometry;
    const int parts = geometry->local[2] * geometry->local[3], part_sites = geometry->volume / parts;
    struct pool scratch = {.device = &domain->device};
    struct trace_sums *of_part = pool_take(&scratch, HOST_MEMORY, parts * sizeof *of_part), sums = {0};
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
#pragma omp parallel for num_threads(domain->device.threads)
        for (int part = 0; part < parts; part++)
            for (int site = part * part_sites; site < (part + 1) * part_sites; site++)
                add_site(&of_part[part], gauge, site, in_single);
        for (int part = 0; part < parts; part++)
            add_sums(&sums, &of_part[part]);
        comm_sum(&domain->comm, (double *)&sums, sizeof sums / sizeof(double));
    }
    pool_release(&scratch);
    *averages = averages_of_sums(&sums, geometry->global);
    return domain->status->code;
}

int measure_host_gauge(struct gauge_averages *averages, const struct host_gauge *gauge, struct domain *domain)
{
    return measure(averages, gauge, false, domain);
}

int measure_host_gauge_in_single(struct gauge_averages *averages, const struct host_gauge *gauge,
                                 struct domain *domain)
{
    return measure(averages, gauge, true, domain);
}
