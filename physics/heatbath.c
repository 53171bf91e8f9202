#include "physics/heatbath.h"

#include "lib/noise.h"
#include "physics/starts.h"

enum { RELAXATION_PASSES = 3 };

/* The matrix [a, b; -conj(b), conj(a)], a real multiple of an element of SU(2). */
typedef struct {
    dcomplex a, b;
} quaternion;

static quaternion quaternion_mul(quaternion x, quaternion y)
{
    return (quaternion){dsub(dmul(x.a, y.a), dmul(x.b, dconj(y.b))),
                        dadd(dmul(x.a, y.b), dmul(x.b, dconj(y.a)))};
}

/* Multiplies rows i and j of u by r from the left. */
static void rotate_rows(su3 *u, quaternion r, int i, int j)
{
    for (int k = 0; k < 3; k++) {
        const dcomplex upper = u->e[i][k], lower = u->e[j][k];
        u->e[i][k] = dmul_add(dmul(r.a, upper), r.b, lower);
        u->e[j][k] = dsub(dmul(dconj(r.a), lower), dmul(dconj(r.b), upper));
    }
}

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
    return (quaternion){{c, radius * z}, {across * cos(angle), across * sin(angle)}};
}

/* The link has weight exp(beta / 3 Re tr(u staples^+)). Without noise it is reflected, at equal weight. */
static su3 updated_link(su3 u, su3 staples, double beta, struct noise *noise)
{
    su3 loops = su3_mul(u, su3_adjoint(staples));
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        /* Re tr(r loops) = size Re tr(r best^+) / 2 + constant */
        quaternion best = {dadd(dconj(loops.e[i][i]), loops.e[j][j]),
                           dsub(dconj(loops.e[j][i]), loops.e[i][j])};
        const double size = sqrt(dnorm2(best.a) + dnorm2(best.b));
        best = size > 0 ? (quaternion){dscale(1 / size, best.a), dscale(1 / size, best.b)}
                        : (quaternion){{1, 0}, {0, 0}};
        const quaternion r = quaternion_mul(noise ? draw_rotation(noise, beta / 3 * size) : best, best);
        rotate_rows(&u, r, i, j);
        rotate_rows(&loops, r, i, j);
    }
    return noise ? su3_reunitarise(u) : u;
}

static su3 staple_sum(const struct gauge *gauge, const struct gauge_site *s, int mu)
{
    const int ahead = s->at + s->forward[mu];
    su3 sum = su3_diagonal(0);
    for (int nu = 0; nu < 4; nu++) {
        if (nu == mu)
            continue;
        sum = su3_combine(1, sum, 1, upper_staple(gauge, s->at, ahead, mu, nu, s->forward[nu]));
        sum = su3_combine(1, sum, 1, lower_staple(gauge, s->at, ahead, mu, nu, s->backward[nu]));
    }
    return sum;
}

/* The links of one direction and parity share no plaquette, so they are updated together. */
void heatbath_sweep(struct gauge *gauge, const struct domain *domain, const struct heatbath *chain, int sweep)
{
    const struct geometry *geometry = &gauge->geometry;
    for (int n = 0; n < 8 * (1 + RELAXATION_PASSES); n++) {
        const int parity = n % 2, mu = n / 2 % 4, pass = n / 8;
#pragma omp parallel for num_threads(domain->device.threads)
        for (int site = 0; site < geometry->volume; site++) {
            int x[4];
            global_coordinates(geometry, site, x);
            if (parity_of(x) != parity)
                continue;
            const struct gauge_site s = gauge_locate(geometry, site);
            struct noise noise = noise_stream(chain->seed, box_index(geometry->global, x), 4 * sweep + mu);
            su3 *link = gauge_link(gauge, s.at, mu);
            *link = updated_link(*link, staple_sum(gauge, &s, mu), chain->beta, pass == 0 ? &noise : NULL);
        }
        gauge_fill_margins(gauge, domain);
    }
}

void heatbath_generate(struct gauge *gauge, const struct domain *domain, const struct heatbath *chain)
{
    start_unit(gauge, domain);
    for (int sweep = 0; sweep < chain->sweeps && !domain->device.dry; sweep++)
        heatbath_sweep(gauge, domain, chain, sweep);
}
