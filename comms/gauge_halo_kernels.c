#include "comms/gauge_halo_kernels.h"

#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"

INLINE struct gauge_site site_in_margin(const struct margin_args *a, int item)
{
    struct gauge_site site;
    box_coordinates(a->extent, item, site.x);
    UNROLL
    for (int mu = 0; mu < 4; mu++)
        site.x[mu] += a->first[mu];
    return site;
}

/* The margin's site is one of the next sub-lattice, where its coordinate differs by an extent. */
INLINE void pack_margin_item(const struct margin_args *a, struct work work)
{
    const int mu = axis_of(a->direction);
    const struct gauge_site source =
        gauge_step(site_in_margin(a, work.item), mu, -sign_of(a->direction) * a->gauge.extent[mu]);
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const colour_matrix link = load_link(&a->gauge, source, a->launch.columns.index[slot]);
        store_matrix(a->face, work.item, slot, from_next_lane(&a->gauge, link, a->direction), false);
    }
}

INLINE void unpack_margin_item(const struct margin_args *a, struct work work)
{
    const struct gauge_site site = site_in_margin(a, work.item);
    for (int slot = work.first_slot; slot < work.end_slot; slot++)
        store_link(&a->gauge, site, a->launch.columns.index[slot], load_matrix(a->face, work.item, slot));
}

KERNEL(pack_margin, pack_margin_item, struct margin_args, 0)
KERNEL(unpack_margin, unpack_margin_item, struct margin_args, 0)

KERNEL_TABLE(gauge_halo_kernels) = {ENTRY(pack_margin), ENTRY(unpack_margin)};
