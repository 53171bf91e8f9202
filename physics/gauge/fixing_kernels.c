#include "physics/gauge/fixing_kernels.h"

#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"
#include "physics/gauge/subgroups.h"

INLINE void begin_transformation_item(const struct transformation_args *a, struct work work)
{
    store_matrix(a->g.links[0], work.item, 0, matrix_diagonal(1), false);
}

/* The rotation about the same axis by a multiple of the angle. Vector units have no trigonometry, so the
 * angle is halved until a series serves, and then doubled again. A rotation near -1 has no axis, and stays.
 */
INLINE struct rotation over_relaxed(struct rotation r, const double sine_ratio[SINE_TERMS])
{
    const bits has_axis = where_greater(r.a.re, splat(-1 + 1e-6));
    const real sine2 = r.a.im * r.a.im + cnorm2(r.b);
    real cosine = choose(has_axis, r.a.re, splat(1)), divisor = splat(1);
    UNROLL
    for (int n = 0; n < ANGLE_HALVINGS; n++) {
        cosine = square_root((1 + cosine) * 0.5);
        divisor *= 2 * cosine;
    }
    const real haversine = (1 - cosine) * 0.5;
    real factor = splat(0); /* the present sine over that of r */
    UNROLL
    for (int n = SINE_TERMS - 1; n >= 0; n--)
        factor = factor * haversine + sine_ratio[n];
    factor /= divisor;
    cosine = square_root(1 - factor * factor * sine2);
    UNROLL
    for (int n = 0; n < ANGLE_HALVINGS; n++) {
        const real doubled = 1 - 2 * factor * factor * sine2;
        factor *= 2 * cosine;
        cosine = doubled;
    }
    r.a = cchoose(has_axis, cplx_of(cosine, factor * r.a.im), r.a);
    r.b = cchoose(has_axis, cscale(factor, r.b), r.b);
    return r;
}

/* The sum of the fixed links that leave x, transformed at their far ends. */
INLINE colour_matrix links_from(const struct relaxation_args *a, struct gauge_site x)
{
    colour_matrix sum = matrix_diagonal(0);
    NO_UNROLL
    for (int mu = 0; mu < 4; mu++) {
        if (mu == a->free_direction)
            continue;
        UNROLL
        for (int step = -1; step <= 1; step += 2)
            sum = matrix_mul_add(sum, load_step(&a->links, x, mu, step),
                                 matrix_adjoint(load_link(&a->g, gauge_step(x, mu, step), 0)));
    }
    return sum;
}

/* `sine_ratio` is NULL for no over-relaxation. */
INLINE void relax_subgroups(colour_matrix *g, colour_matrix *links, const double *sine_ratio)
{
    UNROLL
    for (int n = 0; n < 3; n++) {
        const int i = n == 1 ? 1 : 0, j = n == 0 ? 1 : 2;
        struct rotation r = best_rotation(links, i, j);
        if (sine_ratio)
            r = over_relaxed(r, sine_ratio);
        rotate_rows(g, r, i, j);
        rotate_rows(links, r, i, j);
    }
}

/* The subgroups share the diagonal, where their over-relaxations undo each other as the factor nears 2. This
 * finds the best rotation in all of SU(3) first, and then goes beyond that. */
INLINE colour_matrix stretched_rotation(colour_matrix g, colour_matrix links, double stretch)
{
    enum { PASSES = 2 };
    colour_matrix best = g;
    NO_UNROLL
    for (int pass = 0; pass < PASSES; pass++)
        relax_subgroups(&best, &links, NULL);
    return matrix_combine(splat(1 - stretch), g, splat(stretch), best);
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): this kernel is always launched with sums */
INLINE void relax_item(const struct relaxation_args *a, struct work work)
{
    struct gauge_site x = gauge_site_of_item(&a->links, 2 * work.item);
    x.x[0] += parity_of(x.x) ^ a->parity;
    const colour_matrix half_transformed = links_from(a, x);
    colour_matrix g = load_link(&a->g, x, 0), links = matrix_mul(g, half_transformed);
    const colour_matrix divergence = matrix_generator(links);
    work.sums[SUM_VIOLATION] += matrix_overlap(divergence, divergence);
    if (a->rotates) {
        if (a->stretch != 0)
            g = stretched_rotation(g, links, a->stretch);
        else
            relax_subgroups(&g, &links, a->sine_ratio);
        store_link(&a->g, x, 0, matrix_reunitarise(g));
    }
    if (a->parity == ODD)
        work.sums[SUM_TRACE] += matrix_trace(links).re;
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

INLINE void transform_links_item(const struct transformation_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->links, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        const colour_matrix link = matrix_mul(load_link(&a->g, x, 0), load_link(&a->links, x, mu));
        store_link(&a->out, x, mu,
                   matrix_mul(link, matrix_adjoint(load_link(&a->g, gauge_step(x, mu, 1), 0))));
    }
}

KERNEL(begin_transformation, begin_transformation_item, struct transformation_args, 0)
KERNEL(relax, relax_item, struct relaxation_args, FIXING_SUMS)
KERNEL(transform_links, transform_links_item, struct transformation_args, 0)

KERNEL_TABLE(fixing_kernels) = {ENTRY(begin_transformation), ENTRY(relax), ENTRY(transform_links)};
