/* For kernel files in double precision: the links of a gauge field, for all lanes at once.
 *
 *     x = gauge_site_of_local(gauge, site[item * LANES]);   the sites of a spinor's item
 *     load_link(gauge, x, mu)                               U_mu(x)
 *     load_link(gauge, gauge_step(x, mu, -1), mu)           U_mu(x - mu)
 *
 * A path may leave the sub-lattice in several directions at once: as far as the margin in a split direction,
 * and by less than an extent in the others. */
#ifndef LIB_FIELDS_GAUGE_LINKS_H
#define LIB_FIELDS_GAUGE_LINKS_H
#include "lib/device/matrix.h"
#include "lib/fields/gauge_format.h"

/* Coordinates from the origin of each lane's sub-lattice. */
struct gauge_site {
    int x[4];
};

/* The site of an item in gauge_launch. */
INLINE struct gauge_site gauge_site_of_item(const struct gauge *gauge, int item)
{
    struct gauge_site site;
    box_coordinates(gauge->extent, item, site.x);
    return site;
}

/* The site of a field's item in double precision, from its first lane's entry in the stencil's table of
 * sites. */
INLINE struct gauge_site gauge_site_of_local(const struct gauge *gauge, int local_site)
{
    struct gauge_site site;
    box_coordinates(gauge->box, local_site, site.x);
    return site;
}

/* Here and below no coordinate is indexed by a variable, which would move them out of a GPU's registers. */
INLINE struct gauge_site gauge_step(struct gauge_site site, int mu, int distance)
{
    UNROLL
    for (int nu = 0; nu < 4; nu++)
        site.x[nu] += nu == mu ? distance : 0;
    return site;
}

/* The coordinate of a lane's site within the rank's box. */
INLINE int gauge_coordinate(const struct gauge *gauge, struct gauge_site site, int lane, int mu)
{
    int coordinate = gauge->origin[lane][mu];
    UNROLL
    for (int nu = 0; nu < 4; nu++)
        coordinate += nu == mu ? site.x[nu] : 0;
    return coordinate;
}

/* The nth site, with x fastest, of a box with these extents but a thickness of one along mu. */
INLINE struct gauge_site gauge_site_on_slice(const int extent[4], int mu, int n)
{
    int slice[4];
    struct gauge_site site;
    UNROLL
    for (int nu = 0; nu < 4; nu++)
        slice[nu] = nu == mu ? 1 : extent[nu];
    box_coordinates(slice, n, site.x);
    return site;
}

/* Where a site within the margins is stored. Even sites come before odd ones, so that GPU threads on one
 * parity use whole sectors. All extents are even, so the sites 2 n and 2 n + 1 differ in parity and can share
 * the number n. */
INLINE int gauge_item(const struct gauge *gauge, struct gauge_site site)
{
    int index = 0;
    UNROLL
    for (int mu = 3; mu >= 0; mu--)
        index = index * (gauge->extent[mu] + 2 * gauge->margin[mu]) + site.x[mu] + gauge->margin[mu];
    return parity_of(site.x) * (gauge->links->items >> 1) + (index >> 1);
}

/* Turns what each lane holds into what its neighbouring sub-lattice in that direction holds, in a periodic
 * box. */
INLINE colour_matrix from_next_lane(const struct gauge *gauge, colour_matrix m, int direction)
{
    return LANES > 1 ? matrix_permute(m, gauge->orders->words[direction]) : m;
}

#if TARGET_LANES > 1
/* The same for a link's words and several directions, which `crossings` has as bits. It is not inlined, since
 * most loads do without it. */
static __attribute__((noinline, unused)) void
copy_across_lanes(real *to, const real *from, const struct lane_orders *orders, unsigned crossings)
{
    for (; crossings; crossings &= crossings - 1, from = to) {
        int32_t order[TARGET_LANES];
        memcpy(order, orders->words[__builtin_ctz(crossings)], sizeof order);
        UNROLL
        for (int w = 0; w < 2 * LINK; w++)
            to[w] = permute(from[w], order);
    }
}

/* Kernels go along x, so they will soon ask for the next item. */
INLINE colour_matrix load_across_lanes(const struct gauge *gauge, int item, int mu, unsigned crossings)
{
    const real *record = record_of(gauge->links[mu], item, 0, 2 * LINK);
    real permuted[2 * LINK];
    prefetch_record(gauge->links[mu], item + 1, 0, 2 * LINK);
    if (crossings) {
        copy_across_lanes(permuted, record, gauge->orders, crossings);
        record = permuted;
    }
    return load_matrix((struct view){.data = (void *)untraced(record), .items = 1, .columns = 1}, 0, 0);
}
#else
INLINE colour_matrix load_across_lanes(const struct gauge *gauge, int item, int mu, unsigned crossings)
{
    (void)crossings;
    return load_matrix(gauge->links[mu], item, 0);
}
#endif

/* U_mu(site). Beyond an edge without a margin, the site is one of the next lane's sub-lattice. */
INLINE colour_matrix load_link(const struct gauge *gauge, struct gauge_site site, int mu)
{
    unsigned crossings = 0; /* a bit for each direction that leads to another lane */
    UNROLL
    for (int nu = 0; nu < 4; nu++) {
        const bool is_behind = site.x[nu] < 0, is_ahead = site.x[nu] >= gauge->extent[nu];
        if ((is_behind || is_ahead) && !gauge->margin[nu]) {
            site.x[nu] += is_behind ? gauge->extent[nu] : -gauge->extent[nu];
            crossings |= (unsigned)gauge->is_cut[nu] << (2 * nu + is_behind);
        }
    }
    return load_across_lanes(gauge, gauge_item(gauge, site), mu, crossings);
}

/* The link from a site to its neighbour: U_mu(site) for a step of 1, and U_mu(site - mu)^+ for -1. */
INLINE colour_matrix load_step(const struct gauge *gauge, struct gauge_site site, int mu, int step)
{
    const colour_matrix link = load_link(gauge, gauge_step(site, mu, step > 0 ? 0 : -1), mu);
    return step > 0 ? link : matrix_adjoint(link);
}

/* The site must be within the margins. */
INLINE void store_link(const struct gauge *gauge, struct gauge_site site, int mu, colour_matrix link)
{
    store_matrix(gauge->links[mu], gauge_item(gauge, site), 0, link, false);
}

/* sum + the paths from x to x + mu by way of +nu and of -nu. Their steps along mu are links of the field
 * `along`, and the others of `side`. */
INLINE colour_matrix add_staples(colour_matrix sum, const struct gauge *along, const struct gauge *side,
                                 struct gauge_site x, int mu, int nu)
{
    /* U_nu(x) U_mu(x + nu) U_nu(x + mu)^+ */
    colour_matrix path = matrix_mul(load_link(side, x, nu), load_link(along, gauge_step(x, nu, 1), mu));
    sum = matrix_mul_add(sum, path, matrix_adjoint(load_link(side, gauge_step(x, mu, 1), nu)));
    /* U_nu(y)^+ U_mu(y) U_nu(y + mu), with y = x - nu */
    const struct gauge_site y = gauge_step(x, nu, -1);
    path = matrix_mul(matrix_adjoint(load_link(side, y, nu)), load_link(along, y, mu));
    return matrix_mul_add(sum, path, load_link(side, gauge_step(y, mu, 1), nu));
}

#endif
