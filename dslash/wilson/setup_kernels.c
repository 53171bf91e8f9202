#include "dslash/wilson/setup_kernels.h"

#include "dslash/gamma.h"
#include "dslash/wilson/block_inverse.h"
#include "dslash/wilson/field_strength.h"
#include "lib/device/kernel.h"

/* The boundary factor on the link that leaves a site in `direction`. */
INLINE double boundary_factor(const struct setup_args *a, int site, int direction)
{
    const int mu = direction / 2;
    int x[4];
    global_coordinates(&a->gauge.geometry, site, x);
    return x[mu] == (direction & 1 ? 0 : a->gauge.geometry.global[mu] - 1) ? a->action.boundary[mu] : 1;
}

/* In slices, from the nearer of t = 0 and T - 1. */
INLINE int depth_in_time(const struct setup_args *a, int site, int step)
{
    int x[4];
    global_coordinates(&a->gauge.geometry, site, x);
    const int t = x[3] + step, to_last = a->gauge.geometry.global[3] - 1 - t;
    return t < to_last ? t : to_last;
}

INLINE su3 hop_link(const struct setup_args *a, int site, int direction)
{
    const int mu = direction / 2;
    const struct gauge_site s = gauge_locate(&a->gauge.geometry, site);
    const int step = mu < 3 ? 0 : direction & 1 ? -1 : 1;
    const bool cut =
        a->action.open_time && (depth_in_time(a, site, 0) < 1 || depth_in_time(a, site, step) < 1);
    const dcomplex factor = dscale(cut ? 0 : boundary_factor(a, site, direction), a->link_factor[mu]);
    su3 u = *gauge_link(&a->gauge, s.at + (direction & 1 ? s.backward[mu] : 0), mu);
    UNROLL
    for (int i = 0; i < LINK; i++)
        u.e[i / 3][i % 3] = dmul(factor, u.e[i / 3][i % 3]);
    return direction & 1 ? su3_adjoint(u) : u;
}

/* The squared error of two-row storage (dslash/wilson/links.h) on u / size, whose entries must also stay
 * within 1. */
INLINE double two_row_error2(su3 link, double size)
{
    const su3 u = su3_combine(size != 0 ? 1 / size : 0, link, 0, link), rebuilt = su3_with_third_row(u);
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
        store_record(a->links, work.item, direction, stored, LINK, true);
    }
}

/* Entry (row, column) of a Hermitian block += term. Those above the diagonal are not stored. */
INLINE void add_to_block(cplx *block, int row, int column, cplx term)
{
    if (column < row)
        block[below_diagonal(row, column)] = cadd(block[below_diagonal(row, column)], term);
    else if (column == row && row % 2)
        block[row / 2].im += term.re;
    else if (column == row)
        block[row / 2].re += term.re;
}

/* blocks -= coefficient gamma_mu gamma_nu F / 2 */
INLINE void add_plane(cplx blocks[2][CLOVER_BLOCK], real coefficient, int mu, int nu, const cplx *f)
{
    for (int spin = 0; spin < 4; spin++) {
        const int between = gamma_partner(mu, spin), other = gamma_partner(nu, between);
        const int turns = gamma_turns(mu, spin) + gamma_turns(nu, between);
        const cplx factor = add_turned(cplx_zero(), cplx_of(-0.5 * coefficient, splat(0)), turns);
        UNROLL
        for (int row = 0; row < 3; row++) {
            UNROLL
            for (int column = 0; column < 3; column++)
                add_to_block(blocks[spin / 2], spin % 2 * 3 + row, other % 2 * 3 + column,
                             cmul(factor, f[3 * row + column]));
        }
    }
}

/* The Hermitian part of A, by chirality. Open time has 1 on its first and last slice, and a shifted diagonal
 * on the slices next to them. */
INLINE void site_blocks(cplx blocks[2][CLOVER_BLOCK], const struct setup_args *a, int item)
{
    const struct action *action = &a->action;
    struct leaves leaves;
    real diagonal = splat(1), has_leaves = splat(0);
    leaves.gauge = &a->gauge;
    for (int lane = 0; lane < LANES; lane++) {
        const int site = a->site[item * LANES + lane];
        const int depth = action->open_time ? depth_in_time(a, site, 0) : 2;
        if (depth > 0) {
            LANE(diagonal, lane) = action_diagonal(action) + (depth == 1 ? action->edge_shift : 0);
            LANE(has_leaves, lane) = 1;
        }
        leaves.site[lane] = gauge_locate(&a->gauge.geometry, site);
        UNROLL
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            const double factor = boundary_factor(a, site, direction);
            LANE(leaves.weight[direction], lane) = factor * factor;
        }
    }
    for (int n = 0; n < CLOVER_BLOCK; n++)
        blocks[0][n] = blocks[1][n] = n < below_diagonal(1, 0) ? cplx_of(diagonal, diagonal) : cplx_zero();

    for (int mu = 0; mu < 4; mu++) {
        for (int nu = mu + 1; nu < 4; nu++) {
            cplx f[LINK];
            field_strength(f, &leaves, mu, nu);
            add_plane(blocks, action->clover[mu][nu] * has_leaves, mu, nu, f);
        }
    }
}

/* The caller's records hold the two blocks as we store them. */
INLINE void given_blocks(cplx blocks[2][CLOVER_BLOCK], const struct setup_args *a, int item)
{
    const struct plain_layout *layout = &a->site_term_layout;
    for (int lane = 0; lane < LANES; lane++) {
        const char *record = plain_record(layout, a->site_term, a->site[item * LANES + lane], a->parity);
        for (int chirality = 0; chirality < 2; chirality++) {
            for (int n = 0; n < CLOVER_BLOCK; n++) {
                const int at = 2 * (chirality * CLOVER_BLOCK + n);
                LANE(blocks[chirality][n].re, lane) = plain_get(layout, record, at);
                LANE(blocks[chirality][n].im, lane) = plain_get(layout, record, at + 1);
            }
        }
    }
}

INLINE void clover_item(const struct setup_args *a, struct work work)
{
    cplx blocks[2][CLOVER_BLOCK];
    if (a->site_term)
        given_blocks(blocks, a, work.item);
    else
        site_blocks(blocks, a, work.item);
    for (int chirality = 0; chirality < 2; chirality++)
        store_record(a->blocks, work.item, chirality, blocks[chirality], CLOVER_BLOCK, true);
}

INLINE void invert_clover_item(const struct setup_args *a, struct work work)
{
    for (int chirality = work.first_slot; chirality < work.end_slot; chirality++) {
        cplx block[CLOVER_BLOCK];
        block6 m;
        load_record(block, CLOVER_BLOCK, a->blocks, work.item, chirality);
        if (a->action.twist != 0)
            set_twisted_square(&m, block, a->action.twist);
        else
            set_from_block(&m, block);
        invert_in_place(&m, &sums_of(work, chirality)[SUM_SINGULAR]);
        set_hermitian_part(block, &m);
        store_record(a->inverse_blocks, work.item, chirality, block, CLOVER_BLOCK, true);
    }
}

KERNEL(links, links_item, struct setup_args, SUM_NOT_FINITE + 1)
KERNEL(clover, clover_item, struct setup_args, 0)
KERNEL(invert_clover, invert_clover_item, struct setup_args, SUM_SINGULAR + 1)

KERNEL_TABLE(setup_kernels) = {ENTRY(links), ENTRY(clover), ENTRY(invert_clover)};
