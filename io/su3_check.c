#include "io/su3_check.h"

#include "io/link_order.h"

#include <stdio.h>

/* Unlike fmax, this is one instruction. */
static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double squared_distance_from_su3(const su3 *u)
{
    const su3 rebuilt = su3_with_third_row(*u);
    dcomplex product = {0, 0};
    double norm2[2] = {0, 0}, error2 = 0;
    UNROLL
    for (int i = 0; i < 3; i++) {
        product = dmul_add(product, dconj(u->e[0][i]), u->e[1][i]);
        norm2[0] += dnorm2(u->e[0][i]);
        norm2[1] += dnorm2(u->e[1][i]);
        error2 = larger(error2, dnorm2(dsub(u->e[2][i], rebuilt.e[2][i])));
    }
    /* |row| - 1, to first order. */
    const double stretch = larger(fabs(norm2[0] - 1), fabs(norm2[1] - 1)) / 2;
    return larger(larger(error2, stretch * stretch), dnorm2(product));
}

bool is_open_across(const struct host_gauge *gauge, int mu, const struct comm *comm)
{
    const struct geometry *geometry = &gauge->geometry;
    const int extent = geometry->local[mu];
    const int sites = geometry->origin[mu] + extent == geometry->global[mu] ? geometry->volume / extent : 0;
    bool are_zero = true;
    for (int n = 0; n < sites && are_zero; n++) {
        const su3 link = host_links_of(gauge, box_slice_site(geometry->local, mu, extent - 1, n))[mu];
        are_zero = su3_overlap(link, link) == 0;
    }
    return comm_all(comm, are_zero);
}

static bool is_on_last_slice(const struct geometry *geometry, int site, int mu)
{
    int x[4];
    global_coordinates(geometry, site, x);
    return x[mu] == geometry->global[mu] - 1;
}

/* `first` is 4 site + mu, with the site's number on the whole lattice. */
static void describe(struct stray_links *strays, double tolerance, double distance, int64_t first,
                     const int lattice[4])
{
    int x[4];
    site_coordinates(lattice, first / 4, x);
    snprintf(strays->description, sizeof strays->description,
             "%lld of its %lld links %s further than %g from SU(3), by up to %.2g; the first is U_%c at the "
             "site %d %d %d %d",
             (long long)strays->count, 4 * (long long)box_volume(lattice), strays->count == 1 ? "is" : "are",
             tolerance, distance, "xyzt"[first % 4], XYZT(x));
}

struct stray_links find_stray_links(const struct host_gauge *gauge, double tolerance, struct domain *domain)
{
    const struct geometry *geometry = &gauge->geometry;
    bool open[4];
    for (int mu = 0; mu < 4; mu++)
        open[mu] = is_open_across(gauge, mu, &domain->comm);
    int64_t count = 0, first = INT64_MAX;
    double largest2 = 0;
#pragma omp parallel for num_threads(domain->device.threads) reduction(+ : count) reduction(min : first) \
    reduction(max : largest2)
    for (int site = 0; site < geometry->volume; site++) {
        const su3 *links = host_links_of(gauge, site);
        for (int mu = 0; mu < 4; mu++) {
            const double distance2 = squared_distance_from_su3(&links[mu]);
            if (distance2 <= tolerance * tolerance || (open[mu] && is_on_last_slice(geometry, site, mu)))
                continue;
            const int64_t number = 4 * global_site(geometry, site) + mu;
            count++;
            first = number < first ? number : first;
            largest2 = fmax(largest2, distance2);
        }
    }
    double total = (double)count, extremes[2] = {sqrt(largest2), -(double)first};
    comm_sum(&domain->comm, &total, 1);
    comm_max(&domain->comm, extremes, 2);
    struct stray_links strays = {.count = (int64_t)total};
    if (strays.count)
        describe(&strays, tolerance, extremes[0], (int64_t)-extremes[1], geometry->global);
    return strays;
}
