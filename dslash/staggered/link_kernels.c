#include "dslash/staggered/link_kernels.h"

#include "dslash/staggered/polar.h"
#include "dslash/staggered/third_row.h"
#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"

INLINE void weighted_staples_item(const struct staple_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->links, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        const int nu = (mu + a->turn) % 4;
        colour_matrix sum = matrix_diagonal(0);
        for (int side = a->first_side; side <= a->last_side; side += 2) {
            const colour_matrix path = matrix_mul(load_step(&a->links, x, nu, side),
                                                  load_link(&a->middle, gauge_step(x, nu, side), mu));
            sum = matrix_mul_add(sum, path,
                                 matrix_adjoint(load_step(&a->links, gauge_step(x, mu, 1), nu, side)));
        }
        store_link(&a->out, x, mu,
                   matrix_combine(splat(a->of_base), load_link(&a->base, x, mu), splat(a->of_staples), sum));
    }
}

INLINE void straight_line_item(const struct line_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->rest, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        colour_matrix line = load_link(&a->rest, gauge_step(x, mu, a->goes_back ? -1 : 1), mu);
        if (!a->goes_back)
            line = matrix_scale(splat(a->factor), matrix_mul(load_link(&a->links, x, mu), line));
        store_link(&a->out, x, mu, line);
    }
}

INLINE void polar_item(const struct polar_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->links, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++)
        store_link(&a->links, x, mu, unitary_factor(load_link(&a->links, x, mu)));
}

/* eta, and the boundary's factor for each time that the link from a site crosses it. */
INLINE double sign_of_link(const struct gather_links_args *a, int site, int direction)
{
    const int mu = axis_of(direction), extent = a->geometry.global[mu];
    int x[4], along = 0, exponent = 0;
    global_coordinates(&a->geometry, site, x);
    UNROLL
    for (int nu = 0; nu < 4; nu++) {
        along += nu == mu ? x[nu] : 0;
        exponent += mu < 3 && (nu < mu || nu == 3) ? x[nu] : 0;
    }
    double sign = a->adds_eta && exponent % 2 ? -1 : 1;
    const int before_boundary = is_backward(direction) ? along : extent - 1 - along;
    for (int steps = before_boundary; steps < a->length; steps += extent)
        sign *= a->boundary[mu];
    return sign;
}

INLINE void add_link_sums(wide *sums, const cplx *u)
{
    cplx misfit[3];
    normal_to_rows(misfit, u);
    const cplx factor = third_row_factor(misfit, u);
    UNROLL
    for (int i = 0; i < 3; i++)
        misfit[i] = cmul_sub(u[TWO_ROWS + i], factor, misfit[i]);
    add_norm2(sums + SUM_MISFIT2, misfit, 3);

    wide norm2 = splat(0);
    add_norm2(&norm2, u, LINK);
    sums[SUM_LINK_NORM2] += norm2;
    sums[SUM_UNUSABLE_LINKS] += choose(where_greater(splat(INFINITY), norm2), splat(0), splat(1));
}

INLINE void gather_links_item(const struct gather_links_args *a, struct work work)
{
    const int *sites = a->site + (size_t)a->item[work.item] * LANES;
    const struct gauge_site x = gauge_site_of_local(&a->ahead, sites[0]);
    for (int direction = work.first_slot; direction < work.end_slot; direction++) {
        const int mu = axis_of(direction);
        const bool backward = is_backward(direction);
        const colour_matrix link =
            load_link(backward ? &a->behind : &a->ahead, gauge_step(x, mu, backward ? -1 : 0), mu);
        real sign = splat(0);
        for (int lane = 0; lane < LANES; lane++)
            LANE(sign, lane) = sign_of_link(a, sites[lane], direction);
        const cplx factor = cscale(sign, cplx_splat(a->phase[mu]));
        cplx u[LINK];
        FOR_EACH_ENTRY(i, j)
            u[3 * i + j] = cmul(factor, link.e[i][j]);
        store_record(a->out, work.item, direction, u, LINK, false);
        add_link_sums(sums_of(work, direction), u);
    }
}

KERNEL(weighted_staples, weighted_staples_item, struct staple_args, 0)
KERNEL(straight_line, straight_line_item, struct line_args, 0)
KERNEL(polar, polar_item, struct polar_args, 0)
KERNEL(gather_links, gather_links_item, struct gather_links_args, LINK_SUMS)
KERNEL_TABLE(staggered_link_kernels) = {.staples = ENTRY(weighted_staples),
                                        .line = ENTRY(straight_line),
                                        .polar = ENTRY(polar),
                                        .gather = ENTRY(gather_links)};
