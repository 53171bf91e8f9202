#include "physics/quarks/transport_kernels.h"

#include "lib/fields/gauge_links.h"
#include "lib/fields/quark_kernel.h"

/* A CPU loads an item's links once for all columns. A GPU's thread has one column, and room for one link. */
#ifdef GPU_LAYOUT
enum { KEEPS_LINKS = false };
#else
enum { KEEPS_LINKS = true };
#endif

/* The neighbour that a table entry names, which is no ghost. */
INLINE void load_neighbour(cplx *v, int record, struct view in, int entry, int column,
                           const struct lane_orders *orders, int direction)
{
    load_unpacked(v, record, in, entry >> NEIGHBOUR_SHIFT, column);
    if (LANES > 1 && (entry & NEIGHBOUR_PERMUTED)) {
        UNROLL
        for (int i = 0; i < record; i++)
            v[i] = cplx_of(permute(v[i].re, orders->words[direction]),
                           permute(v[i].im, orders->words[direction]));
    }
}

INLINE colour_matrix weighted_link(const struct transport_args *a, struct gauge_site x, int direction)
{
    colour_matrix link = load_step(&a->gauge, x, axis_of(direction), is_backward(direction) ? -1 : 1);
    const cplx factor = cplx_splat(dscale(a->weight[direction], a->phase[direction]));
    FOR_EACH_ENTRY(row, column)
        link.e[row][column] = cmul(factor, link.e[row][column]);
    return link;
}

/* sum += link v, for each spin */
INLINE void add_transported(cplx *sum, const colour_matrix *link, const cplx *v, int record)
{
    UNROLL
    for (int spin = 0; spin < record / 3; spin++) {
        FOR_EACH_ENTRY(row, column)
            sum[3 * spin + row] = cmul_add(sum[3 * spin + row], link->e[row][column], v[3 * spin + column]);
    }
}

/* With the site's own term, which a mere step need not load. */
INLINE void begin_sum(cplx *sum, int record, const struct transport_args *a, int item, int column)
{
    if (a->own_weight == 0) {
        UNROLL
        for (int i = 0; i < record; i++)
            sum[i] = cplx_zero();
        return;
    }
    prefetch_ahead(a->own, item, column, 2 * record);
    load_unpacked(sum, record, a->own, item, column);
    UNROLL
    for (int i = 0; i < record; i++)
        sum[i] = cscale(splat(a->own_weight), sum[i]);
}

INLINE bool touches_slice(const struct transport_args *a, int item)
{
    bool touches = false;
    for (int lane = 0; lane < LANES; lane++)
        touches |= a->site[item * LANES + lane] / a->slice_stride % a->slice_extent == a->slice;
    return touches;
}

INLINE void transport_item(const struct transport_args *a, struct work work, int record)
{
    if (a->slice_extent && !touches_slice(a, work.item))
        return;
    const struct gauge_site x = gauge_site_of_local(&a->gauge, a->site[work.item * LANES]);
    colour_matrix links[KEEPS_LINKS ? DIRECTIONS : 1];
    for (int direction = 0; KEEPS_LINKS && direction < DIRECTIONS; direction++)
        if (a->weight[direction] != 0)
            links[KEEPS_LINKS ? direction : 0] = weighted_link(a, x, direction);

    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx sum[SPINOR], v[SPINOR];
        begin_sum(sum, record, a, work.item, column);

        for (int direction = 0; direction < DIRECTIONS; direction++) {
            if (a->weight[direction] == 0)
                continue;
            const int entry = a->neighbour[(size_t)direction * a->out.items + work.item];
            if (entry & NEIGHBOUR_GHOST) {
                load_unpacked(v, record, a->ghosts[direction], entry >> NEIGHBOUR_SHIFT, slot);
            } else {
                prefetch_ahead(a->neighbours, entry >> NEIGHBOUR_SHIFT, column, 2 * record);
                load_neighbour(v, record, a->neighbours, entry, column, a->orders, direction);
            }
            if (!KEEPS_LINKS)
                links[0] = weighted_link(a, x, direction);
            add_transported(sum, &links[KEEPS_LINKS ? direction : 0], v, record);
        }
        store_unpacked(a->out, work.item, column, sum, record, a->streaming);
    }
}

INLINE void pack_quarks_item(const struct quark_pack_args *a, struct work work, int record)
{
    int direction = 0;
    while (work.item >= a->face_first[direction + 1])
        direction++;
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        cplx v[SPINOR];
        load_neighbour(v, record, a->in, a->face_source[work.item], a->launch.columns.index[slot], a->orders,
                       direction);
        store_unpacked(a->faces[direction], work.item - a->face_first[direction], slot, v, record, false);
    }
}

QUARK_KERNEL(transport, transport_item, struct transport_args, 0)
QUARK_KERNEL(pack_quarks, pack_quarks_item, struct quark_pack_args, 0)
KERNEL_TABLE(transport_kernels) = {.transport = QUARK_ENTRIES(transport), .pack = QUARK_ENTRIES(pack_quarks)};
