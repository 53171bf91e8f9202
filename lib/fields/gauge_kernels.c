#include "lib/fields/gauge_kernels.h"

#include "lib/device/kernel.h"
#include "lib/fields/gauge_links.h"

INLINE void set_unit_item(const struct set_links_args *a, struct work work)
{
    for (int mu = work.first_slot; mu < work.end_slot; mu++)
        store_matrix(a->to.links[mu], work.item, 0, matrix_diagonal(1), true);
}

INLINE void copy_links_item(const struct set_links_args *a, struct work work)
{
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int mu = a->launch.columns.index[slot];
        store_matrix(a->to.links[mu], work.item, 0, load_matrix(a->from.links[mu], work.item, 0), true);
    }
}

INLINE char *link_in_array(const struct link_transfer_args *a, struct gauge_site site, int lane, int mu)
{
    int x[4];
    UNROLL
    for (int nu = 0; nu < 4; nu++)
        x[nu] = gauge_coordinate(&a->gauge, site, lane, nu);
    const int number = (int)box_index(a->arrays.extent, x) - a->first_site;
    return plain_record(&a->arrays.layout, a->arrays.of_direction[mu], number, parity_of(x));
}

INLINE void gather_links_item(const struct link_transfer_args *a, struct work work)
{
    const struct gauge_site site = gauge_site_of_item(&a->gauge, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        real words[2 * LINK];
        for (int lane = 0; lane < LANES; lane++) {
            const char *link = link_in_array(a, site, lane, mu);
            UNROLL
            for (int w = 0; w < 2 * LINK; w++)
                LANE(words[w], lane) = plain_get(&a->arrays.layout, link, w);
        }
        store_words(a->gauge.links[mu], gauge_item(&a->gauge, site), 0, 2 * LINK, words, true);
    }
}

INLINE void scatter_links_item(const struct link_transfer_args *a, struct work work)
{
    const struct gauge_site site = gauge_site_of_item(&a->gauge, work.item);
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        real words[2 * LINK];
        load_words(words, a->gauge.links[mu], gauge_item(&a->gauge, site), 0, 2 * LINK);
        for (int lane = 0; lane < LANES; lane++) {
            char *link = link_in_array(a, site, lane, mu);
            UNROLL
            for (int w = 0; w < 2 * LINK; w++)
                plain_set(&a->arrays.layout, link, w, LANE(words[w], lane));
        }
    }
}

/* A search ends once each lane has shown a link, which is mostly at its first site. */
INLINE void search_slices_item(const struct link_search_args *a, struct work work)
{
    const struct gauge *gauge = &a->gauge;
    const int slice = work.item / SEARCHES_PER_SLICE, search = work.item % SEARCHES_PER_SLICE;
    const unsigned all_lanes = (1U << LANES) - 1;
    for (int mu = work.first_slot; mu < work.end_slot; mu++) {
        const int sites = slice < gauge->extent[mu] ? (int)box_volume(gauge->extent) / gauge->extent[mu] : 0;
        unsigned linked = 0;
        for (int n = search; n < sites && linked != all_lanes; n += SEARCHES_PER_SLICE) {
            const struct gauge_site site = gauge_step(gauge_site_on_slice(gauge->extent, mu, n), mu, slice);
            const colour_matrix link = load_link(gauge, site, mu);
            const real norm2 = matrix_overlap(link, link);
            for (int lane = 0; lane < LANES; lane++)
                linked |= (unsigned)(LANE(norm2, lane) != 0) << lane;
        }
        a->linked_lanes[mu * a->launch.count + work.item] = linked;
    }
}

KERNEL(set_unit, set_unit_item, struct set_links_args, 0)
KERNEL(copy_links, copy_links_item, struct set_links_args, 0)
KERNEL(gather_links, gather_links_item, struct link_transfer_args, 0)
KERNEL(scatter_links, scatter_links_item, struct link_transfer_args, 0)
KERNEL(search_slices, search_slices_item, struct link_search_args, 0)

KERNEL_TABLE(gauge_kernels) = {ENTRY(set_unit), ENTRY(copy_links), ENTRY(gather_links), ENTRY(scatter_links),
                               ENTRY(search_slices)};
