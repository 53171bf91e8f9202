#include "dslash/setup_kernels.h"

#include "dslash/gamma.h"
#include "dslash/site_term.h"
#include "lib/kernel.h"

/* The boundary factor on the link that leaves a site in `direction`. */
INLINE double boundary_factor(const struct setup_args *a, int site, int direction)
{
    const int mu = direction / 2;
    int x[4];
    global_coordinates(&a->gauge.geometry, site, x);
    return x[mu] == (direction & 1 ? 0 : a->gauge.geometry.global[mu] - 1) ? a->action.boundary[mu] : 1;
}

INLINE su3 hop_link(const struct setup_args *a, int site, int direction)
{
    const int mu = direction / 2;
    const struct gauge_site s = gauge_locate(&a->gauge.geometry, site);
    const dcomplex factor = dscale(boundary_factor(a, site, direction), a->link_factor[mu]);
    su3 u = *gauge_link(&a->gauge, s.at + (direction & 1 ? s.backward[mu] : 0), mu);
    UNROLL
    for (int i = 0; i < LINK; i++)
        u.e[i / 3][i % 3] = dmul(factor, u.e[i / 3][i % 3]);
    return direction & 1 ? su3_adjoint(u) : u;
}

/* The squared error of two-row storage (dslash/links.h) on u / size, whose entries must also stay within 1.
 */
INLINE double two_row_error2(su3 link, double size)
{
    const su3 u = su3_combine(1 / size, link, 0, link), rebuilt = su3_with_third_row(u);
    double as_positive = 0, as_negative = 0, excess = 0;
    UNROLL
    for (int i = 0; i < 3; i++) {
        as_positive += dnorm2(dsub(u.e[2][i], rebuilt.e[2][i]));
        as_negative += dnorm2(dadd(u.e[2][i], rebuilt.e[2][i]));
        excess += (dnorm2(u.e[0][i]) > 1.00001) + (dnorm2(u.e[1][i]) > 1.00001);
    }
    return excess + (as_positive < as_negative ? as_positive : as_negative);
}

INLINE void links_item(const struct setup_args *a, struct work work)
{
    for (int direction = work.first_slot; direction < work.end_slot; direction++) {
        wide *sums = sums_of(work, direction);
        cplx stored[LINK];
        for (int lane = 0; lane < LANES; lane++) {
            const su3 u = hop_link(a, a->site[work.item * LANES + lane], direction);
            UNROLL
            for (int i = 0; i < LINK; i++) {
                LANE(stored[i].re, lane) = u.e[i / 3][i % 3].re;
                LANE(stored[i].im, lane) = u.e[i / 3][i % 3].im;
            }
            const double error2 = two_row_error2(u, a->action.hopping[direction / 2] / 2);
            LANE(sums[SUM_INEXACT_IN_DOUBLE], lane) += error2 > 1e-14 * 1e-14;
            LANE(sums[SUM_INEXACT_IN_SINGLE], lane) += error2 > 2e-6 * 2e-6;
            LANE(sums[SUM_NOT_FINITE], lane) += error2 - error2 != 0;
        }
        store_record(a->links, work.item, direction, stored, LINK, false);
    }
}

/* weight_up (upper staple) - weight_down (lower staple) of the link from `from` to `to` */
INLINE su3 staple_difference(const struct gauge *gauge, const struct gauge_site *s, int from, int to, int mu,
                             int nu, const double *weight)
{
    return su3_combine(weight[2 * nu], upper_staple(gauge, from, to, mu, nu, s->forward[nu]),
                       -weight[2 * nu + 1], lower_staple(gauge, from, to, mu, nu, s->backward[nu]));
}

/* A leaf and minus its adjoint give the same F, so each pair of leaves needs one product with its mu link.
 * A leaf that crosses a boundary does so twice: `weight` is the square of the factor, and phases cancel. */
INLINE su3 field_strength(const struct gauge *gauge, const struct gauge_site *s, int mu, int nu,
                          const double *weight)
{
    const int ahead = s->at + s->forward[mu], behind = s->at + s->backward[mu];
    const su3 front = su3_mul(*gauge_link(gauge, s->at, mu),
                              su3_adjoint(staple_difference(gauge, s, s->at, ahead, mu, nu, weight)));
    const su3 back = su3_mul(su3_adjoint(staple_difference(gauge, s, behind, s->at, mu, nu, weight)),
                             *gauge_link(gauge, behind, mu));
    const su3 q = su3_combine(weight[2 * mu], front, weight[2 * mu + 1], back);
    return su3_combine(0.125, q, -0.125, su3_adjoint(q));
}

typedef struct {
    dcomplex e[6][6];
} block6;

/* The Hermitian part of A, by chirality. */
INLINE void site_blocks(block6 blocks[2], const struct setup_args *a, int site)
{
    const struct gauge_site s = gauge_locate(&a->gauge.geometry, site);
    const struct action *action = &a->action;
    double weight[DIRECTIONS];
    for (int direction = 0; direction < DIRECTIONS; direction++)
        weight[direction] = boundary_factor(a, site, direction) * boundary_factor(a, site, direction);
    const double diagonal =
        action->mass + action->hopping[0] + action->hopping[1] + action->hopping[2] + action->hopping[3];
    for (int n = 0; n < 72; n++)
        blocks[n / 36].e[n / 6 % 6][n % 6] = dcomplex_of(n / 6 % 6 == n % 6 ? diagonal : 0, 0);

    for (int mu = 0; mu < 4; mu++) {
        for (int nu = mu + 1; nu < 4; nu++) {
            const su3 f = field_strength(&a->gauge, &s, mu, nu, weight);
            for (int spin = 0; spin < 4; spin++) {
                const int between = gamma_partner(mu, spin), other = gamma_partner(nu, between);
                const int turns = gamma_turns(mu, spin) + gamma_turns(nu, between);
                const double size = (turns & 2 ? 0.5 : -0.5) * action->clover[mu][nu];
                const dcomplex factor = turns & 1 ? dcomplex_of(0, size) : dcomplex_of(size, 0);
                UNROLL
                for (int i = 0; i < LINK; i++) {
                    dcomplex *entry = &blocks[spin / 2].e[spin % 2 * 3 + i / 3][other % 2 * 3 + i % 3];
                    *entry = dmul_add(*entry, factor, f.e[i / 3][i % 3]);
                }
            }
        }
    }
}

INLINE void swap_numbers(dcomplex *a, dcomplex *b)
{
    const dcomplex held = *a;
    *a = *b;
    *b = held;
}

/* Gauss-Jordan in place. It pivots, as a block need not be positive. Returns whether the inverse exists. */
INLINE bool invert_block(block6 *m)
{
    int pivot_row[6];
    for (int k = 0; k < 6; k++) {
        pivot_row[k] = k;
        for (int i = k + 1; i < 6; i++)
            pivot_row[k] = dnorm2(m->e[i][k]) > dnorm2(m->e[pivot_row[k]][k]) ? i : pivot_row[k];
        for (int j = 0; j < 6; j++)
            swap_numbers(&m->e[k][j], &m->e[pivot_row[k]][j]);
        const double norm2 = dnorm2(m->e[k][k]);
        if (!(norm2 > 1e-30))
            return false;
        const dcomplex reciprocal = dscale(1 / norm2, dconj(m->e[k][k]));
        m->e[k][k] = dcomplex_of(1, 0);
        dcomplex row[6];
        UNROLL
        for (int j = 0; j < 6; j++)
            row[j] = m->e[k][j] = dmul(reciprocal, m->e[k][j]);
        for (int i = 0; i < 6; i++) {
            if (i == k)
                continue;
            const dcomplex factor = dscale(-1, m->e[i][k]);
            m->e[i][k] = dcomplex_of(0, 0);
            UNROLL
            for (int j = 0; j < 6; j++)
                m->e[i][j] = dmul_add(m->e[i][j], factor, row[j]);
        }
    }
    for (int k = 5; k >= 0; k--)
        for (int i = 0; i < 6; i++)
            swap_numbers(&m->e[i][k], &m->e[i][pivot_row[k]]);
    return true;
}

/* m^2 + twist^2 */
INLINE block6 twisted_square(const block6 *m, double twist)
{
    block6 square;
    for (int n = 0; n < 36; n++) {
        dcomplex sum = dcomplex_of(n / 6 == n % 6 ? twist * twist : 0, 0);
        for (int k = 0; k < 6; k++)
            sum = dmul_add(sum, m->e[n / 6][k], m->e[k][n % 6]);
        square.e[n / 6][n % 6] = sum;
    }
    return square;
}

/* The mean of both triangles keeps an inverse accurate; one alone squares the condition number in its error.
 */
INLINE void put_block(cplx *stored, int lane, const block6 *m)
{
    (void)lane;
    for (int row = 0; row < 6; row++) {
        LANE(*(row & 1 ? &stored[row / 2].im : &stored[row / 2].re), lane) = m->e[row][row].re;
        for (int column = 0; column < row; column++) {
            const dcomplex mean = dscale(0.5, dadd(m->e[row][column], dconj(m->e[column][row])));
            LANE(stored[below_diagonal(row, column)].re, lane) = mean.re;
            LANE(stored[below_diagonal(row, column)].im, lane) = mean.im;
        }
    }
}

INLINE void clover_item(const struct setup_args *a, struct work work)
{
    cplx stored[2][CLOVER_BLOCK], stored_inverse[2][CLOVER_BLOCK];
    for (int lane = 0; lane < LANES; lane++) {
        block6 blocks[2];
        site_blocks(blocks, a, a->site[work.item * LANES + lane]);
        for (int chirality = 0; chirality < 2; chirality++) {
            block6 *block = &blocks[chirality];
            put_block(stored[chirality], lane, block);
            if (a->action.twist != 0)
                *block = twisted_square(block, a->action.twist);
            LANE(work.sums[SUM_SINGULAR], lane) += !invert_block(block);
            put_block(stored_inverse[chirality], lane, block);
        }
    }
    for (int chirality = 0; chirality < 2; chirality++) {
        store_record(a->blocks, work.item, chirality, stored[chirality], CLOVER_BLOCK, false);
        store_record(a->inverse_blocks, work.item, chirality, stored_inverse[chirality], CLOVER_BLOCK, false);
    }
}

KERNEL(links, links_item, struct setup_args, SUM_NOT_FINITE + 1)
KERNEL(clover, clover_item, struct setup_args, SUM_SINGULAR + 1)

KERNEL_TABLE(setup_kernels) = {ENTRY(links), ENTRY(clover)};
