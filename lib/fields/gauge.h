/* A gauge field in plain site-major order. In each split direction the box has a margin of one site, corners
 * included, so paths around a site need no message. U_mu(x) joins x to x + mu. */
#ifndef LIB_FIELDS_GAUGE_H
#define LIB_FIELDS_GAUGE_H

#include "lib/base/geometry.h"
#include "lib/base/su3.h"

struct gauge {
    su3 *links; /* [site with margins][mu] */
    struct geometry geometry;
};

/* A site's place in `links` and the offsets to its neighbours. Offsets of different directions add. */
struct gauge_site {
    int at, forward[4], backward[4];
};

INLINE int gauge_extent(const struct geometry *geometry, int mu)
{
    return geometry->local[mu] + (geometry->split[mu] ? 2 : 0);
}

INLINE size_t gauge_bytes(const struct geometry *geometry)
{
    size_t bytes = 4 * sizeof(su3);
    for (int mu = 0; mu < 4; mu++)
        bytes *= (size_t)gauge_extent(geometry, mu);
    return bytes;
}

INLINE struct gauge_site gauge_locate(const struct geometry *geometry, int site)
{
    struct gauge_site s;
    int x[4], stride = 1;
    box_coordinates(geometry->local, site, x);
    s.at = 0;
    UNROLL
    for (int mu = 0; mu < 4; mu++) {
        const bool wraps = !geometry->split[mu];
        const int last = geometry->local[mu] - 1;
        s.at += (x[mu] + !wraps) * stride;
        s.forward[mu] = wraps && x[mu] == last ? -last * stride : stride;
        s.backward[mu] = wraps && x[mu] == 0 ? last * stride : -stride;
        stride *= gauge_extent(geometry, mu);
    }
    return s;
}

INLINE su3 *gauge_link(const struct gauge *gauge, int at, int mu)
{
    return &gauge->links[4 * (size_t)at + mu];
}

/* The four links of a local site. */
INLINE su3 *gauge_links_of(const struct gauge *gauge, int site)
{
    return gauge_link(gauge, gauge_locate(&gauge->geometry, site).at, 0);
}

/* sum + the paths from a site to its neighbour along mu by way of +nu and of -nu. Their steps along mu are
 * links of the field `along`, and the others of `side`; both are ordered as a gauge field's links. */
INLINE su3 add_staples(su3 sum, const su3 *along, const su3 *side, const struct gauge_site *s, int mu, int nu)
{
    const su3 *from = side + 4 * (size_t)s->at + nu, *to = from + 4 * s->forward[mu];
    const su3 *middle = along + 4 * (size_t)s->at + mu;
    const int up = 4 * s->forward[nu], down = 4 * s->backward[nu];
    sum = su3_combine(1, sum, 1, su3_mul(su3_mul(*from, middle[up]), su3_adjoint(*to)));
    return su3_combine(1, sum, 1, su3_mul(su3_mul(su3_adjoint(from[down]), middle[down]), to[down]));
}

#endif
