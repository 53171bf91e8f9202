#include "physics/gauge/starts.h"

#include "physics/gauge/chroma_random.h"

/* Chroma draws a complex number where it needs a real one. */
static double draw_and_skip_one(struct chroma_random *random)
{
    const double value = chroma_draw(random);
    chroma_draw(random);
    return value;
}

/* A product of one rotation in each SU(2) subgroup, by angles below 0.04 pi from a fixed one. */
static su3 weak_link(struct chroma_random *random)
{
    static const int subgroups[3][2] = {{0, 1}, {1, 2}, {0, 2}};
    su3 u = su3_diagonal(1);
    for (int n = 0; n < 3; n++) {
        const int i = subgroups[n][0], j = subgroups[n][1];
        const double p = chroma_draw(random) * 0.04 * M_PI, q = chroma_draw(random) * 0.04 * M_PI;
        su3 rotation = su3_diagonal(1);
        rotation.e[i][i] = dscale(M_SQRT1_2, dcomplex_of(cos(p), sin(q)));
        rotation.e[i][j] = dscale(M_SQRT1_2, dcomplex_of(cos(q), sin(p)));
        rotation.e[j][i] = dscale(-1, dconj(rotation.e[i][j]));
        rotation.e[j][j] = dconj(rotation.e[i][i]);
        u = su3_mul(u, rotation);
    }
    return u;
}

/* The exponential, to order 12, of the traceless anti-Hermitian part of a Gaussian matrix. */
static su3 disordered_link(struct chroma_random *random)
{
    const double two_pi = 6.283185307; /* as Chroma cuts it */
    double radius[3][3], angle[3][3];
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            radius[i][j] = sqrt(-2 * log(draw_and_skip_one(random)));
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            angle[i][j] = two_pi * draw_and_skip_one(random);
    su3 gaussian; /* by Box and Muller's method */
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            gaussian.e[i][j] = dscale(radius[i][j], dcomplex_of(cos(angle[i][j]), sin(angle[i][j])));

    return su3_reunitarise(su3_exp_series(su3_generator(gaussian), 12));
}

static su3 unit_link(struct chroma_random *random)
{
    (void)random;
    return su3_diagonal(1);
}

static void fill_links(struct host_gauge *gauge, const struct domain *domain, uint64_t seed,
                       su3 (*make_link)(struct chroma_random *))
{
    const struct geometry *geometry = &gauge->geometry;
    const uint64_t step = chroma_multiplier_power(box_volume(geometry->global) + 1);
    if (domain->device.dry)
        return;
#pragma omp parallel for num_threads(domain->device.threads)
    for (int site = 0; site < geometry->volume; site++) {
        struct chroma_random random = chroma_random_at(seed, global_site(geometry, site), step);
        su3 *links = host_links_of(gauge, site);
        for (int mu = 0; mu < 4; mu++)
            links[mu] = make_link(&random);
    }
    host_gauge_fill_margins(gauge, domain);
}

void start_unit(struct host_gauge *gauge, const struct domain *domain)
{
    fill_links(gauge, domain, 0, unit_link);
}

void start_weak_field(struct host_gauge *gauge, const struct domain *domain, uint64_t seed)
{
    fill_links(gauge, domain, seed, weak_link);
}

void start_disordered(struct host_gauge *gauge, const struct domain *domain, uint64_t seed)
{
    fill_links(gauge, domain, seed, disordered_link);
}

void reunitarise_links(struct host_gauge *gauge, const struct domain *domain)
{
    const size_t count = domain->device.dry ? 0 : host_link_count(&gauge->geometry);
#pragma omp parallel for num_threads(domain->device.threads)
    for (size_t n = 0; n < count; n++)
        gauge->links[n] = su3_reunitarise(gauge->links[n]);
}
