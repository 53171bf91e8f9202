#include "dslash/wilson/setup_kernels.h"

#include "dslash/gamma.h"
#include "dslash/wilson/block_exponential.h"
#include "dslash/wilson/block_inverse.h"
#include "dslash/wilson/field_strength.h"
#include "lib/device/kernel.h"

INLINE struct gauge_site site_of(const struct setup_args *a, int item)
{
    return gauge_site_of_local(&a->gauge, a->site[item * LANES]);
}

/* On the whole lattice. */
INLINE int coordinate_of(const struct setup_args *a, struct gauge_site x, int lane, int mu)
{
    return a->geometry.origin[mu] + gauge_coordinate(&a->gauge, x, lane, mu);
}

/* The boundary factor on the link that leaves x in `direction`. */
INLINE real boundary_factor(const struct setup_args *a, struct gauge_site x, int direction)
{
    const int mu = axis_of(direction);
    const int edge = is_backward(direction) ? 0 : a->geometry.global[mu] - 1;
    real factor = splat(1);
    for (int lane = 0; lane < LANES; lane++)
        if (coordinate_of(a, x, lane, mu) == edge)
            LANE(factor, lane) = a->action.boundary[mu];
    return factor;
}

/* In slices, from the nearer of t = 0 and T - 1. */
INLINE int depth_in_time(const struct setup_args *a, struct gauge_site x, int lane)
{
    const int t = coordinate_of(a, x, lane, 3), to_last = a->geometry.global[3] - 1 - t;
    return t < to_last ? t : to_last;
}

/* The link from x to its neighbour, with every factor of the hop. */
INLINE colour_matrix hop_link(const struct setup_args *a, struct gauge_site x, int direction)
{
    const int mu = axis_of(direction), step = sign_of(direction);
    real weight = boundary_factor(a, x, direction);
    for (int lane = 0; a->action.open_time && lane < LANES; lane++)
        if (depth_in_time(a, x, lane) < 1 || depth_in_time(a, gauge_step(x, mu, step), lane) < 1)
            LANE(weight, lane) = 0;
    const cplx forward_factor = cscale(weight, cplx_splat(a->link_factor[mu]));
    const cplx factor = step > 0 ? forward_factor : cconj(forward_factor);
    colour_matrix u = load_step(&a->gauge, x, mu, step);
    FOR_EACH_ENTRY(i, j)
        u.e[i][j] = cmul(factor, u.e[i][j]);
    return u;
}

/* 1 in the lanes where value > limit, and 0 in the others */
INLINE real one_if_above(real value, double limit)
{
    return choose(where_greater(value, splat(limit)), splat(1), splat(0));
}

/* The squared error of two-row storage (dslash/wilson/links.h) on u / size, whose rows must also be
 * no longer than 1. */
INLINE real two_row_error2(colour_matrix link, double size)
{
    const colour_matrix u = matrix_scale(splat(size != 0 ? 1 / size : 0), link),
                        rebuilt = matrix_with_third_row(u);
    real as_positive = splat(0), as_negative = splat(0), lengths2[2] = {splat(0), splat(0)};
    UNROLL
    for (int i = 0; i < 3; i++) {
        as_positive += cnorm2(csub(u.e[2][i], rebuilt.e[2][i]));
        as_negative += cnorm2(cadd(u.e[2][i], rebuilt.e[2][i]));
        lengths2[0] += cnorm2(u.e[0][i]);
        lengths2[1] += cnorm2(u.e[1][i]);
    }
    const real excess = one_if_above(lengths2[0], 1.0001) + one_if_above(lengths2[1], 1.0001);
    return excess + choose(where_greater(as_negative, as_positive), as_positive, as_negative);
}

INLINE void links_item(const struct setup_args *a, struct work work)
{
    const struct gauge_site x = site_of(a, work.item);
    for (int direction = work.first_slot; direction < work.end_slot; direction++) {
        const colour_matrix u = hop_link(a, x, direction);
        store_matrix(a->links, work.item, direction, u, true);
        const real error2 = two_row_error2(u, a->action.hopping[axis_of(direction)] / 2);
        const bits is_finite = where_greater(splat(INFINITY), error2); /* NaN is not */
        wide *sums = sums_of(work, direction);
        sums[SUM_INEXACT_IN_DOUBLE] += one_if_above(error2, 1e-14 * 1e-14);
        sums[SUM_INEXACT_IN_SINGLE] += one_if_above(error2, 2e-6 * 2e-6);
        sums[SUM_NOT_FINITE] += choose(is_finite, splat(0), splat(1));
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
INLINE void add_plane(cplx blocks[2][CLOVER_BLOCK], real coefficient, int mu, int nu, colour_matrix f)
{
    for (int spin = 0; spin < 4; spin++) {
        /* In this row, gamma_mu gamma_nu has i^turns in the column `other`. */
        const int between = gamma_partner(mu, spin), other = gamma_partner(nu, between);
        const int turns = gamma_turns(mu, spin) + gamma_turns(nu, between);
        const int chirality = spin / 2; /* `other` has the same */
        const int first_row = 3 * (spin % 2), first_column = 3 * (other % 2);
        const cplx factor = add_turned(cplx_zero(), cplx_of(-0.5 * coefficient, splat(0)), turns);
        UNROLL
        for (int row = 0; row < 3; row++) {
            UNROLL
            for (int column = 0; column < 3; column++)
                add_to_block(blocks[chirality], first_row + row, first_column + column,
                             cmul(factor, f.e[row][column]));
        }
    }
}

/* Open time has 1 on its first and last slice, and a shifted diagonal on the slices next to them. */
INLINE real diagonal_at(const struct setup_args *a, struct gauge_site x)
{
    real diagonal = splat(action_diagonal(&a->action));
    for (int lane = 0; a->action.open_time && lane < LANES; lane++) {
        const int depth = depth_in_time(a, x, lane);
        if (depth < 2)
            LANE(diagonal, lane) = depth == 0 ? 1 : action_diagonal(&a->action) + a->action.edge_shift;
    }
    return diagonal;
}

/* The Hermitian part of A, by chirality; or only C, if the term is to be exponential. */
INLINE void site_blocks(cplx blocks[2][CLOVER_BLOCK], const struct setup_args *a, int item)
{
    const struct action *action = &a->action;
    const struct gauge_site x = site_of(a, item);
    const real diagonal = action->is_exponential ? splat(0) : diagonal_at(a, x);
    real has_leaves = splat(1);
    for (int lane = 0; action->open_time && lane < LANES; lane++)
        LANE(has_leaves, lane) = depth_in_time(a, x, lane) > 0;
    real leaf_weight[DIRECTIONS]; /* a leaf that crosses a boundary does so twice, and phases cancel */
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        const real factor = boundary_factor(a, x, direction);
        leaf_weight[direction] = factor * factor;
    }
    for (int n = 0; n < CLOVER_BLOCK; n++) {
        const bool is_on_diagonal = n < below_diagonal(1, 0);
        blocks[0][n] = blocks[1][n] = is_on_diagonal ? cplx_of(diagonal, diagonal) : cplx_zero();
    }

    NO_UNROLL
    for (int mu = 0; mu < 4; mu++) {
        NO_UNROLL
        for (int nu = mu + 1; nu < 4; nu++)
            add_plane(blocks, action->clover[mu][nu] * has_leaves, mu, nu,
                      field_strength(&a->gauge, x, mu, nu, leaf_weight));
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

INLINE void exponentiate_item(const struct setup_args *a, struct work work)
{
    const real diagonal = diagonal_at(a, site_of(a, work.item));
    for (int chirality = work.first_slot; chirality < work.end_slot; chirality++) {
        cplx block[CLOVER_BLOCK], exponential[CLOVER_BLOCK];
        load_record(block, CLOVER_BLOCK, a->blocks, work.item, chirality);
        set_exponential(exponential, diagonal, block, 1 / action_diagonal(&a->action));
        store_record(a->blocks, work.item, chirality, exponential, CLOVER_BLOCK, false);
    }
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
KERNEL(exponentiate, exponentiate_item, struct setup_args, 0)
KERNEL(invert_clover, invert_clover_item, struct setup_args, SUM_SINGULAR + 1)

KERNEL_TABLE(setup_kernels) = {ENTRY(links), ENTRY(clover), ENTRY(exponentiate), ENTRY(invert_clover)};
