#include "physics/gauge/heatbath.h"

#include "lib/base/noise.h"
#include "physics/gauge/starts.h"
#include "physics/gauge/su2.h"

enum { RELAXATION_PASSES = 3 };

/* A number in [-1, 1] with density sqrt(1 - c^2) exp(strength c). Kennedy and Pendleton's method accepts
 * almost every try on a strong field and almost none on a weak one, where Creutz's serves. */
static double draw_cosine(struct noise *noise, double strength)
{
    for (;;) {
        const double r = noise_uniform(noise), test = noise_uniform(noise);
        if (strength > 2) {
            const double cosine = cos(2 * M_PI * noise_uniform(noise));
            const double gap = -(log(r) + cosine * cosine * log(noise_uniform(noise))) / strength;
            if (test * test <= 1 - gap / 2)
                return 1 - gap;
        } else {
            const double c = strength > 0 ? 1 + log1p(r * expm1(-2 * strength)) / strength : 1 - 2 * r;
            if (test * test <= 1 - c * c)
                return c;
        }
    }
}

/* An element of SU(2) with weight exp(strength tr / 2). */
static quaternion draw_rotation(struct noise *noise, double strength)
{
    const double c = draw_cosine(noise, strength), radius = sqrt(1 - c * c);
    const double z = 2 * noise_uniform(noise) - 1, angle = 2 * M_PI * noise_uniform(noise);
    const double across = radius * sqrt(1 - z * z);
    return (quaternion){.a = dcomplex_of(c, radius * z),
                        .b = dcomplex_of(across * cos(angle), across * sin(angle))};
}

/* The link has weight exp(beta / 3 Re tr(u staples^+)). Without noise it is reflected, at equal weight. */
static su3 updated_link(su3 u, su3 staples, double beta, struct noise *noise)
{
    su3 loops = su3_mul(u, su3_adjoint(staples));
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        double size;
        const quaternion best = best_rotation(&loops, i, j, &size);
        /* r = (a drawn element) best, or best^2, which mirrors u about the best link */
        const quaternion r = quaternion_mul(noise ? draw_rotation(noise, beta / 3 * size) : best, best);
        rotate_rows(&u, r, i, j);
        rotate_rows(&loops, r, i, j);
    }
    return noise ? su3_reunitarise(u) : u;
}

/* The paths from x to x + mu by way of +nu and of -nu, for each other nu. */
static su3 staple_sum(const struct host_gauge *gauge, const struct host_site *s, int mu)
{
    su3 sum = su3_diagonal(0);
    for (int nu = 0; nu < 4; nu++) {
        if (nu == mu)
            continue;
        const int x = s->at, y = x + s->backward[nu], ahead = s->forward[mu];
        /* U_nu(x) U_mu(x + nu) U_nu(x + mu)^+ */
        su3 path = su3_mul(*host_link(gauge, x, nu), *host_link(gauge, x + s->forward[nu], mu));
        sum = su3_combine(1, sum, 1, su3_mul(path, su3_adjoint(*host_link(gauge, x + ahead, nu))));
        /* U_nu(y)^+ U_mu(y) U_nu(y + mu), with y = x - nu */
        path = su3_mul(su3_adjoint(*host_link(gauge, y, nu)), *host_link(gauge, y, mu));
        sum = su3_combine(1, sum, 1, su3_mul(path, *host_link(gauge, y + ahead, nu)));
    }
    return sum;
}

struct link_set {
    int mu, parity;
    int sweep;
    bool is_relaxed; /* reflected without noise, and not drawn anew */
};

/* The links of one direction and parity share no plaquette, so they are updated together. */
static void update_links(struct host_gauge *gauge, const struct domain *domain, const struct heatbath *chain,
                         const struct link_set *set)
{
    const struct geometry *geometry = &gauge->geometry;
#pragma omp parallel for num_threads(domain->device.threads)
    for (int site = 0; site < geometry->volume; site++) {
        int x[4];
        global_coordinates(geometry, site, x);
        if (parity_of(x) != set->parity)
            continue;
        const struct host_site s = host_locate(geometry, site);
        struct noise noise =
            noise_stream(chain->seed, box_index(geometry->global, x), 4 * set->sweep + set->mu);
        su3 *link = host_link(gauge, s.at, set->mu);
        *link =
            updated_link(*link, staple_sum(gauge, &s, set->mu), chain->beta, set->is_relaxed ? NULL : &noise);
    }
    host_gauge_fill_margins(gauge, domain);
}

void heatbath_sweep(struct host_gauge *gauge, const struct domain *domain, const struct heatbath *chain,
                    int sweep)
{
    for (int pass = 0; pass <= RELAXATION_PASSES; pass++)
        for (int mu = 0; mu < 4; mu++)
            for (int parity = EVEN; parity <= ODD; parity++)
                update_links(
                    gauge, domain, chain,
                    &(struct link_set){.mu = mu, .parity = parity, .sweep = sweep, .is_relaxed = pass > 0});
}

void heatbath_generate(struct host_gauge *gauge, const struct domain *domain, const struct heatbath *chain)
{
    start_unit(gauge, domain);
    for (int sweep = 0; sweep < chain->sweeps && !domain->device.dry; sweep++)
        heatbath_sweep(gauge, domain, chain, sweep);
}
