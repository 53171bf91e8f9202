#include "physics/gauge/observable_kernels.h"

#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"

/* Re tr U_mu(x) U_nu(x + mu) (U_nu(x) U_mu(x + nu))^+ */
INLINE real plaquette_at(const struct gauge *gauge, struct gauge_site x, int mu, int nu)
{
    return matrix_overlap(matrix_mul(load_link(gauge, x, mu), load_link(gauge, gauge_step(x, mu, 1), nu)),
                          matrix_mul(load_link(gauge, x, nu), load_link(gauge, gauge_step(x, nu, 1), mu)));
}

/* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): this kernel is always launched with sums */
INLINE void plaquettes_item(const struct plaquette_args *a, struct work work)
{
    const struct gauge_site x = gauge_site_of_item(&a->gauge, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        wide *sums = sums_of(work, mu);
        sums[SUM_LINK] += matrix_trace(load_link(&a->gauge, x, mu)).re;
        for (int nu = mu + 1; nu < 4; nu++)
            sums[nu] += plaquette_at(&a->gauge, x, mu, nu);
    }
}
/* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */

INLINE void pass_back(const struct line_args *a, struct work work, colour_matrix path)
{
    const int forward = 2 * a->launch.columns.index[0];
    store_matrix(a->passed_back, work.item, 0, from_next_lane(&a->gauge, path, forward), false);
    if (a->launch.summing) {
        work.sums[SUM_LOOP_RE] += matrix_trace(path).re;
        work.sums[SUM_LOOP_IM] += matrix_trace(path).im;
    }
}

INLINE void begin_paths_item(const struct line_args *a, struct work work)
{
    const int mu = a->launch.columns.index[0];
    const struct gauge_site start = gauge_site_on_slice(a->gauge.extent, mu, work.item);
    colour_matrix segment = matrix_diagonal(1);
    for (int distance = 0; distance < a->gauge.extent[mu]; distance++)
        segment = matrix_mul(segment, load_link(&a->gauge, gauge_step(start, mu, distance), mu));
    store_matrix(a->segments, work.item, 0, segment, false);
    pass_back(a, work, segment);
}

INLINE void extend_paths_item(const struct line_args *a, struct work work)
{
    pass_back(a, work,
              matrix_mul(load_matrix(a->segments, work.item, 0), load_matrix(a->from_ahead, work.item, 0)));
}

KERNEL(plaquettes, plaquettes_item, struct plaquette_args, 4)
KERNEL(begin_paths, begin_paths_item, struct line_args, SUM_LOOP_IM + 1)
KERNEL(extend_paths, extend_paths_item, struct line_args, SUM_LOOP_IM + 1)

KERNEL_TABLE(observable_kernels) = {ENTRY(plaquettes), ENTRY(begin_paths), ENTRY(extend_paths)};
