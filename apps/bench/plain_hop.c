#include "apps/bench/plain_hop.h"

#include "apps/bench/random_fields.h"
#include "dslash/gamma.h"

/* out += (1 - sign gamma_mu) weight u v */
static void add_plain_term(dcomplex out[SPINOR], int mu, int sign, double weight, const su3 *u,
                           const dcomplex v[SPINOR])
{
    static const dcomplex powers_of_i[4] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    for (int spin = 0; spin < 4; spin++) {
        const dcomplex entry = dscale(-sign, powers_of_i[gamma_turns(mu, spin)]);
        const int partner = gamma_partner(mu, spin);
        for (int row = 0; row < 3; row++) {
            dcomplex *sum = &out[3 * spin + row];
            for (int column = 0; column < 3; column++) {
                const dcomplex projected = dmul_add(v[3 * spin + column], entry, v[3 * partner + column]);
                *sum = dmul_add(*sum, dscale(weight, u->e[row][column]), projected);
            }
        }
    }
}

void plain_hop(dcomplex out[SPINOR], const struct host_gauge *gauge, const struct action *action, int site)
{
    const struct host_site s = host_locate(&gauge->geometry, site);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const int mu = axis_of(direction), sign = sign_of(direction), extent = gauge->geometry.global[mu];
        int x[4];
        global_coordinates(&gauge->geometry, site, x);
        x[mu] += sign;
        const double weight = x[mu] < 0 || x[mu] == extent ? action->boundary[mu] / 2 : 0.5;
        x[mu] = (x[mu] + extent) % extent;
        const su3 u = sign > 0 ? *host_link(gauge, s.at, mu)
                               : su3_adjoint(*host_link(gauge, s.at + s.backward[mu], mu));
        dcomplex v[SPINOR];
        random_quark(v, SPINOR, box_index(gauge->geometry.global, x), 0);
        add_plain_term(out, mu, sign, weight, &u, v);
    }
}
