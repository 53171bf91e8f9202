/* For the kernels of hops: an item's links and clover blocks. A thread with one column loads each
 * into registers as it needs it. A thread with a batch unpacks them once, or uses them in place if they are
 * not packed. With few registers, or for products in integers, the links are always unpacked, and in the
 * order of the projectors. */
#ifndef DSLASH_WILSON_MATRICES_H
#define DSLASH_WILSON_MATRICES_H

#include "dslash/wilson/hop_args.h"
#include "dslash/wilson/links.h"
#include "dslash/wilson/projectors.h"

#ifdef INTEGER_HOP
#include "lib/device/pairs.h"

/* The two pairs whose dot products with h are the parts of u h, in the place of those of a number. */
INLINE cplx factors_of(pairs u)
{
    return cplx_of((real)pair_conjugate(u), (real)pair_swapped(u));
}

/* As load_link for two rows, with the factors of each entry. */
INLINE void load_link_factors(cplx *u, const struct link_field *links, int item, int direction)
{
    const real *words = record_of(links->view, item, direction, TWO_ROW_WORDS);
    const real steps = real_with_bits(bits_of(splat(1 / LINK_STEPS)) ^ bits_of(words[0]) << SIGN_SHIFT);
    UNROLL
    for (int i = 0; i < TWO_ROWS; i++)
        u[i] = factors_of((pairs)words[i]);
    UNROLL
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        const int32s re =
            pair_dot((pairs)words[j], (pairs)u[3 + k].re) - pair_dot((pairs)words[k], (pairs)u[3 + j].re);
        const int32s im =
            pair_dot((pairs)words[j], (pairs)u[3 + k].im) - pair_dot((pairs)words[k], (pairs)u[3 + j].im);
        const pairs conjugate = (pairs)pack_pair(cplx_of(CONVERT(re, real), CONVERT(im, real)), steps);
        u[6 + i] = cplx_of((real)conjugate, (real)pair_swapped(pair_conjugate(conjugate)));
    }
}
#endif

struct unpacked_matrices {
    cplx links[DIRECTIONS * LINK], blocks[MAX_FACTORS][2 * CLOVER_BLOCK];
};

struct matrices {
    bool prepared; /* a constant */
    const cplx *links, *blocks[MAX_FACTORS];
#ifdef INTEGER_HOP
    scalar link_units[4]; /* by axis: what turns a spinor's unit into that of its product with a link */
#endif
};

/* Without room, nothing is prepared. */
INLINE struct matrices prepare_matrices(struct unpacked_matrices *room, const struct hop_args *a, int item)
{
    struct matrices m = {.prepared = room != NULL, .links = NULL, .blocks = {NULL, NULL}};
#ifdef GPU_LAYOUT
    (void)a, (void)item;
#else
    if (!room)
        return m;
    m.links = room->links;
#ifdef INTEGER_HOP
    for (int projector = 0; projector < DIRECTIONS; projector++)
        load_link_factors(room->links + projector * LINK, &a->links, item,
                          direction_of(projector, a->adjoint));
    UNROLL
    for (int mu = 0; mu < 4; mu++)
        m.link_units[mu] = (scalar)a->links.size[mu] * (65536 / LINK_STEPS);
#else
    const bool links_serve_in_place = !FEW_REGISTERS && STORAGE_BITS != 16 && !a->links.two_rows;
    if (links_serve_in_place)
        m.links = (const cplx *)record_of(a->links.view, item, 0, 2 * LINK);
    else if (a->in.data)
        for (int place = 0; place < DIRECTIONS; place++)
            load_link(room->links + place * LINK, &a->links, item,
                      FEW_REGISTERS ? direction_of(place, a->adjoint) : place, axis_of(place));
#endif

    UNROLL
    for (int f = 0; f < MAX_FACTORS; f++) {
        const struct view blocks = a->factor[f].blocks;
        m.blocks[f] = room->blocks[f];
        if (STORAGE_BITS != 16 && blocks.data)
            m.blocks[f] = (const cplx *)record_of(blocks, item, 0, 2 * CLOVER_BLOCK);
        else if (blocks.data)
            for (int chirality = 0; chirality < 2; chirality++)
                load_record(room->blocks[f] + chirality * CLOVER_BLOCK, CLOVER_BLOCK, blocks, item,
                            chirality);
    }
#endif
    return m;
}

/* These two return a prepared matrix, or else load it into `unpacked`. */
INLINE const cplx *link_of(cplx *unpacked, const struct matrices *m, const struct hop_args *a, int item,
                           int projector)
{
    if (m->prepared)
        return (const cplx *)untraced(m->links + direction_of(projector, a->adjoint) * LINK);
    load_link(unpacked, &a->links, item, direction_of(projector, a->adjoint), axis_of(projector));
    return unpacked;
}

/* Constant indices keep `m` in registers. */
INLINE const cplx *prepared_block(const struct matrices *m, int factor, int chirality)
{
    return (factor ? m->blocks[1] : m->blocks[0]) + chirality * CLOVER_BLOCK;
}

INLINE const cplx *block_of(cplx *unpacked, const struct matrices *m, const struct hop_args *a, int item,
                            int factor, int chirality)
{
    if (m->prepared)
        return prepared_block(m, factor, chirality);
    load_record(unpacked, CLOVER_BLOCK, a->factor[factor].blocks, item, chirality);
    return unpacked;
}

#endif
