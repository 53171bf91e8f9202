#include "physics/gauge/link_kernels.h"

#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"
#include "physics/gauge/subgroups.h"

INLINE void stout_item(const struct stout_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->in, work.item);
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int mu = a->launch.columns.index[slot];
        colour_matrix staples = matrix_diagonal(0);
        NO_UNROLL
        for (int other = 0; other < a->launch.columns.count; other++)
            if (other != slot)
                staples = add_staples(staples, &a->in, &a->in, x, mu, a->launch.columns.index[other]);
        const colour_matrix loops = matrix_mul(staples, matrix_adjoint(load_link(&a->in, x, mu)));
        const colour_matrix rotation =
            matrix_exponential(matrix_scale(splat(a->rho), matrix_generator(loops)));
        store_link(&a->out, x, mu, matrix_mul(rotation, load_link(&a->in, x, mu)));
    }
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): these kernels are always launched with sums */
INLINE void blend_item(const struct blend_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->in, work.item);
    colour_matrix staples = matrix_diagonal(0);
    NO_UNROLL
    for (const struct staple_pair *pair = a->staples; pair < a->staples + a->pairs; pair++)
        staples = add_staples(staples, &pair->along, &pair->side, x, a->mu, pair->nu);
    const colour_matrix u = load_link(&a->in, x, a->mu);
    const colour_matrix blend = matrix_combine(splat(a->own_weight), u, splat(a->staple_weight), staples);
    store_matrix(a->blend, work.item, 0, blend, false);
    store_link(&a->out, x, a->mu, u);
    work.sums[SUM_OVERLAP] += matrix_overlap(u, blend);
}

/* Each subgroup in turn makes Re tr(u blend^+) as large as it can. */
INLINE void project_item(const struct blend_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->out, work.item);
    colour_matrix u = load_link(&a->out, x, a->mu);
    colour_matrix product = matrix_mul(u, matrix_adjoint(load_matrix(a->blend, work.item, 0)));
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const struct rotation r = best_rotation(&product, i, j);
        rotate_rows(&u, r, i, j);
        rotate_rows(&product, r, i, j);
    }
    u = matrix_reunitarise(u);
    work.sums[SUM_OVERLAP] += matrix_overlap(u, load_matrix(a->blend, work.item, 0));
    store_link(&a->out, x, a->mu, u);
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

KERNEL(stout, stout_item, struct stout_args, 0)
KERNEL(blend, blend_item, struct blend_args, SUM_OVERLAP + 1)
KERNEL(project, project_item, struct blend_args, SUM_OVERLAP + 1)

KERNEL_TABLE(link_kernels) = {ENTRY(stout), ENTRY(blend), ENTRY(project)};
