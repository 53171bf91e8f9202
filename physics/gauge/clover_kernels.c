#include "physics/gauge/clover_kernels.h"

#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"

/* The staple from x to x + mu by way of +nu, less that by way of -nu. */
INLINE colour_matrix staple_difference(const struct gauge *gauge, struct gauge_site x, int mu, int nu,
                                       real *plaquette)
{
    colour_matrix path = matrix_mul(load_link(gauge, x, nu), load_link(gauge, gauge_step(x, nu, 1), mu));
    const colour_matrix upper = matrix_mul(path, matrix_adjoint(load_link(gauge, gauge_step(x, mu, 1), nu)));
    *plaquette = matrix_overlap(load_link(gauge, x, mu), upper);
    const struct gauge_site y = gauge_step(x, nu, -1);
    path = matrix_mul(matrix_adjoint(load_link(gauge, y, nu)), load_link(gauge, y, mu));
    return matrix_mul_add(upper, matrix_scale(splat(-1), path), load_link(gauge, gauge_step(y, mu, 1), nu));
}

struct plane {
    colour_matrix strength; /* traceless */
    real energy, plaquette;
};

/* Two leaves share the link behind x, and two the link ahead. One that turns the other way counts with the
 * opposite sign. */
INLINE struct plane plane_at(const struct clover_args *a, struct gauge_site x, int mu, int nu)
{
    struct plane plane;
    colour_matrix leaves = matrix_diagonal(0);
    NO_UNROLL
    for (int offset = -1; offset <= 0; offset++) {
        const struct gauge_site y = gauge_step(x, mu, offset);
        const colour_matrix staples = staple_difference(&a->gauge, y, mu, nu, &plane.plaquette);
        const colour_matrix back = matrix_adjoint(load_link(&a->gauge, y, mu));
        leaves = offset ? matrix_mul(back, staples) : matrix_mul_add(leaves, staples, back);
    }
    const real trace = matrix_trace(leaves).im / 4;
    plane.strength = matrix_scale(splat(-0.25), matrix_generator(leaves));
    plane.energy = matrix_overlap(plane.strength, plane.strength);
    if (a->keeps_trace)
        plane.energy += trace * trace / 3;
    return plane;
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): these kernels are always launched with sums */
INLINE void small_clovers_item(const struct clover_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->gauge, work.item);
    for (int k = work.first_slot; k < work.end_slot; k++) {
        const struct plane temporal = plane_at(a, x, k, 3),
                           spatial = plane_at(a, x, (k + 1) % 3, (k + 2) % 3);
        wide *sums = sums_of(work, k);
        sums[SUM_TEMPORAL] += temporal.energy;
        sums[SUM_SPATIAL] += spatial.energy;
        sums[SUM_CROSSED] += matrix_overlap(temporal.strength, spatial.strength);
        sums[SUM_DEFICIT] += 6 - temporal.plaquette - spatial.plaquette;
    }
}

INLINE void cross_planes_item(const struct crossing_args *a, struct work work)
{
    work.sums[SUM_CROSSED] +=
        matrix_overlap(load_matrix(a->temporal, work.item, 0), load_matrix(a->spatial, work.item, 0));
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

INLINE void extend_leaves_item(const struct leaf_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->gauge, work.item);
    for (int leaf = work.first_slot; leaf < work.end_slot; leaf++) {
        const int step = leaf & a->reversing ? -a->step : a->step;
        colour_matrix path = load_step(&a->gauge, x, a->mu, step);
        if (!a->is_last)
            path = matrix_mul(path, load_link(&a->in, gauge_step(x, a->mu, step), leaf));
        store_matrix(a->out.links[leaf], gauge_item(&a->out, x), 0, path, true);
    }
}

INLINE void add_clover_item(const struct strength_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->leaves, work.item);
    colour_matrix sum = a->adds ? load_matrix(a->strength, work.item, 0) : matrix_diagonal(0);
    NO_UNROLL
    for (int leaf = 0; leaf < LEAVES; leaf++) {
        const bool turns_back = leaf == BEHIND_FIRST_AXIS || leaf == BEHIND_SECOND_AXIS;
        sum = matrix_combine(splat(1), sum, splat((turns_back ? -a->weight : a->weight) / LEAVES),
                             matrix_generator(load_link(&a->leaves, x, leaf)));
    }
    store_matrix(a->strength, work.item, 0, sum, false);
}

KERNEL(small_clovers, small_clovers_item, struct clover_args, CLOVER_SUMS)
KERNEL(extend_leaves, extend_leaves_item, struct leaf_args, 0)
KERNEL(add_clover, add_clover_item, struct strength_args, 0)
KERNEL(cross_planes, cross_planes_item, struct crossing_args, SUM_CROSSED + 1)

KERNEL_TABLE(clover_kernels) = {ENTRY(small_clovers), ENTRY(extend_leaves), ENTRY(add_clover),
                                ENTRY(cross_planes)};
