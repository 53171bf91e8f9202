#include "io/link_order.h"

#include <stdio.h>
#include <string.h>

/* The golden ratio spreads a sample out. */
int64_t sampled_site(const int lattice[4], int64_t n)
{
    return (int64_t)(fmod(0.6180339887498949 * (double)n, 1) * (double)box_volume(lattice));
}

void site_coordinates(const int lattice[4], int64_t site, int x[4])
{
    for (int mu = 0; mu < 4; site /= lattice[mu++])
        x[mu] = (int)(site % lattice[mu]);
}

/* Re tr / 3 of a random link has the variance 1 / 18, and a site has six plaquettes. Links that give more
 * than 1 are not in SU(3), and are refused for that. */
bool is_clearly_smoother(double plaquette, double other, const int lattice[4])
{
    const double sites = fmin((double)box_volume(lattice), SAMPLED_SITES);
    const double scatter_of_difference = sqrt(2 / (18 * 6 * sites));
    return plaquette > other + fmax(0.05, 6 * scatter_of_difference) && plaquette < 1.001;
}

/* Its number on this rank, or -1 if it is another's. */
static int local_site(const struct geometry *geometry, const int x[4])
{
    int own[4];
    for (int mu = 0; mu < 4; mu++) {
        own[mu] = x[mu] - geometry->origin[mu];
        if (own[mu] < 0 || own[mu] >= geometry->local[mu])
            return -1;
    }
    return (int)box_index(geometry->local, own);
}

/* A way to read the array. Another order of the lattice's axes keeps each site's neighbours, so it shows as
 * another order of the directions. */
struct reading {
    int entry[4]; /* of the four links of a site, the one that runs along mu */
    bool is_transposed;
    double plaquette;
};

static bool is_permutation(const int entry[4])
{
    int taken = 0;
    for (int mu = 0; mu < 4; mu++)
        taken |= 1 << entry[mu];
    return taken == 0xf;
}

/* The adjoint stands for the transpose, since conjugating all links keeps the plaquette. */
static su3 link_as_read(const struct host_gauge *gauge, const struct reading *reading, int at, int mu)
{
    const su3 link = *host_link(gauge, at, reading->entry[mu]);
    return reading->is_transposed ? su3_adjoint(link) : link;
}

static double plaquette_as_read(const struct host_gauge *gauge, const struct reading *reading,
                                struct comm *comm)
{
    const struct geometry *geometry = &gauge->geometry;
    double sum = 0;
    for (int n = 0; n < SAMPLED_SITES; n++) {
        int x[4];
        site_coordinates(geometry->global, sampled_site(geometry->global, n), x);
        const int site = local_site(geometry, x);
        if (site < 0)
            continue;
        const struct host_site s = host_locate(geometry, site);
        for (int mu = 0; mu < 4; mu++)
            for (int nu = 0; nu < mu; nu++)
                sum += su3_overlap(su3_mul(link_as_read(gauge, reading, s.at, mu),
                                           link_as_read(gauge, reading, s.at + s.forward[mu], nu)),
                                   su3_mul(link_as_read(gauge, reading, s.at, nu),
                                           link_as_read(gauge, reading, s.at + s.forward[nu], mu)));
    }
    comm_sum(comm, &sum, 1);
    return sum / 18 / SAMPLED_SITES;
}

/* Tries each order of the directions, with and without the transposition, against the best so far. */
static struct reading smoothest_reading(const struct host_gauge *gauge, struct reading best,
                                        struct comm *comm)
{
    const int choices[4] = {4, 4, 4, 4};
    for (int transposes = 0; transposes < 2; transposes++) {
        for (int choice = 0; choice < box_volume(choices); choice++) {
            struct reading trial = {.is_transposed = transposes};
            box_coordinates(choices, choice, trial.entry);
            if (!is_permutation(trial.entry))
                continue;
            trial.plaquette = plaquette_as_read(gauge, &trial, comm);
            if (trial.plaquette > best.plaquette)
                best = trial;
        }
    }
    return best;
}

/* An array with the axes (direction, t, z, y, x) has the shape of ours if x has four sites. For that reading:
 * U_mu at the site after x along `step`, or at x if that is -1; zero if another rank has it. */
static su3 link_with_direction_first(const struct host_gauge *gauge, const int lattice[4], const int x[4],
                                     int step, int mu)
{
    int y[4];
    for (int nu = 0; nu < 4; nu++)
        y[nu] = (x[nu] + (nu == step)) % lattice[nu];
    const int site = local_site(&gauge->geometry, (int[]){y[1], y[2], y[3], mu});
    return site < 0 ? su3_diagonal(0) : host_links_of(gauge, site)[y[0]];
}

static double plaquette_with_direction_first(const struct host_gauge *gauge, struct comm *comm)
{
    const int *global = gauge->geometry.global, lattice[4] = {4, global[0], global[1], global[2]};
    double sum = 0;
    for (int n = 0; n < SAMPLED_SITES; n++) {
        int x[4];
        su3 u[4][4]; /* [step][mu], where a step along mu itself stands for none */
        site_coordinates(lattice, sampled_site(lattice, n), x);
        for (int step = 0; step < 4; step++)
            for (int mu = 0; mu < 4; mu++)
                u[step][mu] = link_with_direction_first(gauge, lattice, x, step == mu ? -1 : step, mu);
        comm_sum(comm, (double *)u, 4 * 4 * 18);
        for (int mu = 0; mu < 4; mu++)
            for (int nu = 0; nu < mu; nu++)
                sum += su3_overlap(su3_mul(u[mu][mu], u[mu][nu]), su3_mul(u[nu][nu], u[nu][mu]));
    }
    return sum / 18 / SAMPLED_SITES;
}

static void describe(char *text, size_t size, const struct reading *reading)
{
    char along[4] = "";
    for (int mu = 0; mu < 4; mu++)
        along[reading->entry[mu]] = "xyzt"[mu];
    if (!memcmp(along, "xyzt", 4))
        snprintf(text, size, "rows and columns changed places");
    else
        snprintf(text, size, "a site's four links ran along %c %c %c %c%s", XYZT(along),
                 reading->is_transposed ? ", and rows and columns changed places" : "");
}

int check_order_of_axes(const struct host_gauge *gauge, struct domain *domain)
{
    const int *lattice = gauge->geometry.global;
    struct reading as_given = {.entry = {0, 1, 2, 3}};
    const double given = as_given.plaquette = plaquette_as_read(gauge, &as_given, &domain->comm);
    const struct reading best = smoothest_reading(gauge, as_given, &domain->comm);
    const double direction_first =
        lattice[3] == 4 ? plaquette_with_direction_first(gauge, &domain->comm) : -1;
    const double highest = fmax(best.plaquette, direction_first);
    char change[96] = "the direction were its first axis";
    if (best.plaquette > direction_first)
        describe(change, sizeof change, &best);
    if (is_clearly_smoother(highest, given, lattice))
        status_fail(domain->status, BAD_INPUT,
                    "its array seems not to have the axes (t, z, y, x, direction, row, column), with the "
                    "directions x y z t: read so, it gives a plaquette of about %.2f, but %.2f if %s",
                    given, highest, change);
    return comm_agree(&domain->comm);
}
