#include "dslash/staggered/hop_kernels.h"

#include "dslash/staggered/third_row.h"
#include "lib/device/kernel.h"
#include "lib/fields/algebra_kernels.h"

enum { QUARK_WORDS = 2 * COLOUR_VECTOR };

/* The sums over the legs, for the columns that a thread has. */
struct leg_sums {
#ifdef GPU_LAYOUT
    cplx of[1][COLOUR_VECTOR];
#else
    cplx of[MAX_COLUMNS][COLOUR_VECTOR];
#endif
};

INLINE cplx *leg_sum(struct leg_sums *sums, int slot)
{
#ifdef GPU_LAYOUT /* a constant index keeps them in registers */
    slot = 0;
#endif
    return sums->of[slot];
}

INLINE void load_link(cplx *u, const struct stored_links *links, bool is_compressed, int visit, int direction)
{
    if (!is_compressed) {
        load_record(u, LINK, links->view, visit, direction);
        return;
    }
    cplx c[3];
    load_record(u, COMPRESSED_LINK, links->view, visit, direction);
    const cplx factor = cscale(splat((scalar)(1 / links->size2)), u[TWO_ROWS]);
    normal_to_rows(c, u);
    UNROLL
    for (int i = 0; i < 3; i++)
        u[TWO_ROWS + i] = cmul(factor, c[i]);
}

/* NULL if the entry's lanes are in place. */
INLINE const int32_t *lane_order(int entry, int direction, const struct lane_orders *near,
                                 const struct lane_orders *far)
{
    const enum place place = place_of_entry(entry);
    if (LANES == 1 || place == IN_SAME_LANE || place == IN_HALO)
        return NULL;
    return (place == BEYOND_ONE_EDGE ? near : far)->words[direction];
}

INLINE void load_quark(cplx *v, struct view f, int entry, int column, const int32_t *order)
{
    load_unpacked(v, COLOUR_VECTOR, f, entry >> NEIGHBOUR_SHIFT, column);
    if (order) {
        UNROLL
        for (int i = 0; i < COLOUR_VECTOR; i++)
            v[i] = cplx_of(permute(v[i].re, order), permute(v[i].im, order));
    }
}

/* sum += u v, or sum -= u^+ v */
INLINE void add_transported(cplx *sum, const cplx *u, const cplx *v, bool backward)
{
    UNROLL
    for (int row = 0; row < 3; row++) {
        cplx total = sum[row];
        UNROLL
        for (int k = 0; k < 3; k++)
            total = backward ? cmul_sub(total, cconj(u[3 * k + row]), v[k])
                             : cmul_add(total, u[3 * row + k], v[k]);
        sum[row] = total;
    }
}

/* A CPU's prefetches during one leg: the same leg's link of the next visit, and the neighbours of a later
 * leg. They are dealt out over the columns, since a burst of them would be dropped. */
struct lookahead {
    const char *link;
    int link_bytes; /* for each column */
    int neighbour;
};

#if TARGET_LANES > 1
INLINE struct lookahead lookahead_of(const struct staggered_hop_args *a, const struct stored_links *links,
                                     int visit, int leg)
{
    enum { LEGS_AHEAD = 2 };
    const int words = links->is_compressed ? WORDS_OF(COMPRESSED_LINK) : WORDS_OF(LINK);
    const int lines = words * (int)sizeof(real) / CACHE_LINE, slots = a->launch.columns.count;
    const int next = visit + 1 < a->in.items ? visit + 1 : visit;
    const bool is_in_next = leg + LEGS_AHEAD >= a->legs;
    const int later_leg = is_in_next ? leg + LEGS_AHEAD - a->legs : leg + LEGS_AHEAD;
    const int entry = a->neighbour[(size_t)later_leg * a->in.items + (is_in_next ? next : visit)];
    return (struct lookahead){.link = (const char *)record_of(links->view, next, leg % DIRECTIONS, words),
                              .link_bytes = (lines + slots - 1) / slots * CACHE_LINE,
                              .neighbour = entry >> NEIGHBOUR_SHIFT};
}

/* A ghost's number passes for an item's, which only wastes the prefetch. */
INLINE void look_ahead(struct lookahead *ahead, struct view in, int column)
{
    prefetch_record(in, ahead->neighbour, column, QUARK_WORDS);
    for (int at = 0; at < ahead->link_bytes; at += CACHE_LINE, ahead->link += CACHE_LINE)
        prefetch(ahead->link, SECOND_CACHE);
}
#endif

/* The link stays in registers while all columns pass by. */
INLINE void add_leg(struct leg_sums *sums, const struct staggered_hop_args *a, struct work work,
                    int direction, bool is_long, bool backward)
{
    const struct stored_links *links = is_long ? &a->naik : &a->fat;
    const int leg = is_long ? DIRECTIONS + direction : direction;
    const int entry = a->neighbour[(size_t)leg * a->in.items + work.item];
    const int32_t *order = lane_order(entry, direction, a->orders, a->far_orders);
#if TARGET_LANES > 1
    struct lookahead ahead = lookahead_of(a, links, work.item, leg);
#endif
    cplx u[LINK];
    load_link(u, links, is_long && links->is_compressed, work.item, direction);
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[COLOUR_VECTOR];
#if TARGET_LANES > 1
        look_ahead(&ahead, a->in, column);
#endif
        if (place_of_entry(entry) == IN_HALO)
            load_quark(v, a->ghosts[direction], entry, slot, NULL);
        else
            load_quark(v, a->in, entry, column, order);
        add_transported(leg_sum(sums, slot), u, v, backward);
    }
}

INLINE void add_legs(struct leg_sums *sums, const struct staggered_hop_args *a, struct work work,
                     bool are_long)
{
#ifdef GPU_LAYOUT /* so that loads can be issued early */
    UNROLL
#endif
    for (int mu = 0; mu < 4; mu++) {
        add_leg(sums, a, work, 2 * mu, are_long, false);
        add_leg(sums, a, work, 2 * mu + 1, are_long, true);
    }
}

/* v += weight f, which is left in `term` */
INLINE void add_term(cplx *v, cplx *term, double weight, struct view f, int item, int column)
{
    load_unpacked(term, COLOUR_VECTOR, f, item, column);
    UNROLL
    for (int i = 0; i < COLOUR_VECTOR; i++)
        v[i] = cadd(v[i], cscale(splat((scalar)weight), term[i]));
}

INLINE void finish_column(const cplx *hopped, const struct staggered_hop_args *a, struct work work, int slot)
{
    const int column = a->launch.columns.index[slot], item = a->item[work.item];
    cplx out[COLOUR_VECTOR], x[COLOUR_VECTOR], other[COLOUR_VECTOR];
    UNROLL
    for (int i = 0; i < COLOUR_VECTOR; i++) {
        out[i] = cscale(splat((scalar)a->of_hop), hopped[i]);
        x[i] = cplx_zero();
    }
    if (a->addend.data)
        add_term(out, other, a->of_addend, a->addend, item, column);
    if (a->x.data)
        add_term(out, x, a->of_x[column], a->x, item, column);
    if (a->launch.summing) {
        add_norm2(sums_of(work, slot) + SUM_NORM2, out, COLOUR_VECTOR);
        if (a->probe.data) {
            load_unpacked(other, COLOUR_VECTOR, a->probe, item, serving(a->probe, column));
            add_inner_product(sums_of(work, slot) + SUM_PROBE, other, out, COLOUR_VECTOR);
        }
        if (a->sums_out_x)
            add_inner_product(sums_of(work, slot) + SUM_OUT_X, out, x, COLOUR_VECTOR);
    }
    if (a->out.data)
        store_unpacked(a->out, item, column, out, COLOUR_VECTOR, false);
}

INLINE void staggered_hop_item(const struct staggered_hop_args *a, struct work work)
{
    struct leg_sums sums;
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        UNROLL
        for (int i = 0; i < COLOUR_VECTOR; i++)
            leg_sum(&sums, slot)[i] = cplx_zero();
        if (a->x.data)
            prefetch_record(a->x, a->item[work.item], a->launch.columns.index[slot], QUARK_WORDS);
    }
    if (a->legs > 0)
        add_legs(&sums, a, work, false);
    if (a->legs > DIRECTIONS)
        add_legs(&sums, a, work, true);
    for (int slot = work.first_slot; slot < work.end_slot; slot++)
        finish_column(leg_sum(&sums, slot), a, work, slot);
}

INLINE void staggered_pack_item(const struct staggered_pack_args *a, struct work work)
{
    int direction = 0;
    while (work.item >= a->face_first[direction + 1])
        direction++;
    const int entry = a->face_source[work.item];
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        cplx v[COLOUR_VECTOR];
        load_quark(v, a->in, entry, a->launch.columns.index[slot],
                   lane_order(entry, direction, a->orders, a->far_orders));
        store_unpacked(a->faces[direction], work.item - a->face_first[direction], slot, v, COLOUR_VECTOR,
                       false);
    }
}

INLINE void staggered_narrow_item(const struct staggered_narrow_args *a, struct work work)
{
    for (int direction = work.first_slot; direction < work.end_slot; direction++) {
        cplx u[LINK], c[3];
        load_from_double(u, LINK, 1, a->from, work.item, direction);
        if (!a->to.is_compressed) {
            store_record(a->to.view, work.item, direction, u, LINK, false);
            continue;
        }
        normal_to_rows(c, u);
        u[TWO_ROWS] = cscale(splat((scalar)a->to.size2), third_row_factor(c, u));
        store_record(a->to.view, work.item, direction, u, COMPRESSED_LINK, false);
    }
}

KERNEL(staggered_hop, staggered_hop_item, struct staggered_hop_args, SUM_OUT_X + 2)
KERNEL(staggered_pack, staggered_pack_item, struct staggered_pack_args, 0)
KERNEL(staggered_narrow, staggered_narrow_item, struct staggered_narrow_args, 0)
KERNEL_TABLE(staggered_hop_kernels) = {
    .hop = ENTRY(staggered_hop), .pack = ENTRY(staggered_pack), .narrow_links = ENTRY(staggered_narrow)};
