#include "physics/gauge/link_kernels.h"

#include "lib/device/kernel.h"
#include "physics/gauge/su2.h"

INLINE int site_of(const struct link_args *a, struct work work, int lane)
{
    return a->first_site + work.item * LANES + lane;
}

INLINE size_t link_at(const struct link_args *a, const struct gauge_site *s)
{
    return 4 * (size_t)s->at + a->mu;
}

INLINE su3 blend_at(const struct link_args *a, const struct gauge_site *s)
{
    su3 staples = su3_diagonal(0);
    for (int nu = 0; nu < 4; nu++)
        if (a->along[nu])
            staples = add_staples(staples, a->along[nu], a->side[nu], s, a->mu, nu);
    return su3_combine(a->own_weight, a->in[link_at(a, s)], a->staple_weight, staples);
}

/* Below a norm of 1/4, the series' terms beyond order 12 are under 1e-17. */
INLINE su3 exponential(su3 a)
{
    enum { MAX_HALVINGS = 64 };
    int halvings = 0;
    for (; su3_overlap(a, a) > 1.0 / 16 && halvings < MAX_HALVINGS; halvings++)
        a = su3_combine(0.5, a, 0, a);
    su3 u = su3_exp_series(a, 12);
    while (halvings--)
        u = su3_mul(u, u);
    return u;
}

INLINE void stout_item(const struct link_args *a, struct work work)
{
    for (int lane = 0; lane < LANES; lane++) {
        const struct gauge_site s = gauge_locate(&a->geometry, site_of(a, work, lane));
        const su3 u = a->in[link_at(a, &s)];
        a->out[link_at(a, &s)] =
            su3_mul(exponential(su3_generator(su3_mul(blend_at(a, &s), su3_adjoint(u)))), u);
    }
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): these kernels are always launched with sums */
INLINE void blend_item(const struct link_args *a, struct work work)
{
    for (int lane = 0; lane < LANES; lane++) {
        const int site = site_of(a, work, lane);
        const struct gauge_site s = gauge_locate(&a->geometry, site);
        const su3 u = a->in[link_at(a, &s)], blend = blend_at(a, &s);
        a->blend[site] = blend;
        a->out[link_at(a, &s)] = u;
        LANE(work.sums[SUM_OVERLAP], lane) += su3_overlap(u, blend);
    }
}

INLINE void project_item(const struct link_args *a, struct work work)
{
    for (int lane = 0; lane < LANES; lane++) {
        const int site = site_of(a, work, lane);
        const struct gauge_site s = gauge_locate(&a->geometry, site);
        su3 u = a->out[link_at(a, &s)], product = su3_mul(u, su3_adjoint(a->blend[site]));
        UNROLL
        for (int i = 0; i < 3; i++) {
            double size;
            const quaternion r = best_rotation(&product, i, (i + 1) % 3, &size);
            rotate_rows(&u, r, i, (i + 1) % 3);
            rotate_rows(&product, r, i, (i + 1) % 3);
        }
        u = su3_reunitarise(u);
        a->out[link_at(a, &s)] = u;
        LANE(work.sums[SUM_OVERLAP], lane) += su3_overlap(u, a->blend[site]);
    }
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

KERNEL(stout, stout_item, struct link_args, 0)
KERNEL(blend, blend_item, struct link_args, SUM_OVERLAP + 1)
KERNEL(project, project_item, struct link_args, SUM_OVERLAP + 1)

KERNEL_TABLE(link_kernels) = {ENTRY(stout), ENTRY(blend), ENTRY(project)};
