/* A gauge field on the host, in plain site-major order and with any extents. It is a passing stage, for files
 * and for random starts; work is done on a struct gauge. In each split direction the box has a margin of one
 * site, corners included. */
#ifndef COMMS_HOST_GAUGE_H
#define COMMS_HOST_GAUGE_H
#include "comms/domain.h"
#include "lib/base/su3.h"
#include "lib/device/pool.h"
#include "lib/fields/gauge_transfer.h"

struct host_gauge {
    su3 *links; /* [site with margins][mu] */
    struct geometry geometry;
};

/* All links are zero. */
struct host_gauge host_gauge_create(struct pool *pool, const struct domain *domain);

/* Collective. Call it after changing links and before following a path off the box. */
void host_gauge_fill_margins(struct host_gauge *gauge, const struct domain *domain);

/* Collective. Replaces the matrices by those of the next rank along mu. */
void take_from_next_rank(su3 *matrices, int count, int mu, const struct domain *domain);

/* All three are collective, and fill the margins of `to`. */
int gauge_import(struct gauge *to, const struct link_arrays *from, struct domain *domain);
int gauge_upload(struct gauge *to, const struct host_gauge *from, struct domain *domain);
int gauge_download(struct host_gauge *to, const struct gauge *from, struct domain *domain);

/* A site's place in `links` and the offsets to its neighbours. Offsets of different directions add. */
struct host_site {
    int at, forward[4], backward[4];
};

static inline int host_extent(const struct geometry *geometry, int mu)
{
    return geometry->local[mu] + (geometry->split[mu] ? 2 : 0);
}

INLINE struct host_site host_locate(const struct geometry *geometry, int site)
{
    struct host_site s = {.at = 0};
    int x[4], stride = 1;
    box_coordinates(geometry->local, site, x);
    UNROLL
    for (int mu = 0; mu < 4; mu++) {
        const bool wraps = !geometry->split[mu];
        const int last = geometry->local[mu] - 1, margin = wraps ? 0 : 1;
        s.at += (margin + x[mu]) * stride;
        s.forward[mu] = wraps && x[mu] == last ? -last * stride : stride;
        s.backward[mu] = wraps && x[mu] == 0 ? last * stride : -stride;
        stride *= host_extent(geometry, mu);
    }
    return s;
}

static inline su3 *host_link(const struct host_gauge *gauge, int at, int mu)
{
    return &gauge->links[4 * (size_t)at + mu];
}

/* The four links of a local site. */
static inline su3 *host_links_of(const struct host_gauge *gauge, int site)
{
    return host_link(gauge, host_locate(&gauge->geometry, site).at, 0);
}

/* With the margins. */
static inline size_t host_link_count(const struct geometry *geometry)
{
    size_t count = 4;
    for (int mu = 0; mu < 4; mu++)
        count *= (size_t)host_extent(geometry, mu);
    return count;
}

#endif
