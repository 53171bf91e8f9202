/* For the kernels of hops: the sum over a site's eight neighbours, projected and transported. */
#ifndef DSLASH_WILSON_NEIGHBOUR_SUM_H
#define DSLASH_WILSON_NEIGHBOUR_SUM_H

#include "dslash/wilson/lookahead.h"
#include "dslash/wilson/matrices.h"
#include "dslash/wilson/projectors.h"

/* h = the upper spins of projector (unit v) */
INLINE void project(cplx *h, int projector, real unit, const cplx *v)
{
    UNROLL
    for (int spin = 0; spin < 2; spin++) {
        UNROLL
        for (int colour = 0; colour < 3; colour++) {
            const int upper = 3 * spin + colour, lower = 3 * projector_partner(projector, spin) + colour;
            h[upper] = cscale(unit, add_turned(v[upper], v[lower], projector_turns(projector, spin)));
        }
    }
}

/* h = the projection of the neighbour that a table entry names. */
INLINE void load_projected(cplx *h, int projector, struct view in, int entry, struct strand strand,
                           int column, const int32_t *lane_order)
{
    cplx v[SPINOR];
    const real unit = load_in_units(v, SPINOR, in, place_of(entry, strand), column);
    project(h, projector, unit, v);
    if (LANES > 1 && (entry & NEIGHBOUR_PERMUTED)) {
        UNROLL
        for (int i = 0; i < HALF_SPINOR; i++)
            h[i] = cplx_of(permute(h[i].re, lane_order), permute(h[i].im, lane_order));
    }
}

INLINE void load_neighbour(cplx *h, int projector, const struct hop_args *a, int entry, struct strand strand)
{
    const int direction = direction_of(projector, a->adjoint);
    if (entry & NEIGHBOUR_GHOST)
        load_record(h, HALF_SPINOR, a->ghosts[direction], place_of(entry, strand), strand.slot);
    else
        load_projected(h, projector, a->in, entry, strand, a->launch.columns.index[strand.slot],
                       a->orders->words[direction]);
}

/* sum += the spinor whose upper spin `spin` is unit u h, and whose other upper spin is zero. */
INLINE void add_transported(cplx *sum, int projector, int spin, const cplx *u, real unit, const cplx *h)
{
    UNROLL
    for (int row = 0; row < 3; row++) {
        const cplx *a = u + 3 * row, *b = h + 3 * spin;
        const cplx product = cscale(unit, cmul_add(cmul_add(cmul(a[0], b[0]), a[1], b[1]), a[2], b[2]));
        const int upper = 3 * spin + row, lower = 3 * projector_partner(projector, spin) + row;
        sum[upper] = cadd(sum[upper], product);
        sum[lower] = add_turned(sum[lower], product, -projector_turns(projector, spin));
    }
}

/* add_neighbours: sum += sum_direction projector U v(neighbour), which is K v, as the links hold all
 * factors. */

#if FEW_REGISTERS
#include "dslash/wilson/axis_sum.h"
#elif defined(INTEGER_HOP)
#include "dslash/wilson/integer/sum.h"
#elif defined(GPU_LAYOUT)
/* A ghost is projected already, and passes for a spinor whose lower spins are zero. So the two kinds of
 * neighbour differ only in their loads, and no warp waits for those within the branch. */
INLINE void load_ghost_as_spinor(real *words, struct view ghosts, int place, int slot)
{
    enum { UNIT_WORDS = WORDS_OF(0), UPPER_WORDS = WORDS_OF(HALF_SPINOR) - UNIT_WORDS };
    load_words(words, ghosts, place, slot, WORDS_OF(HALF_SPINOR));
    if (UNIT_WORDS > 0)
        words[WORDS_OF(SPINOR) - 1] = words[UPPER_WORDS];
    UNROLL
    for (int w = UPPER_WORDS; w < 2 * UPPER_WORDS; w++)
        words[w] = 0;
}

/* A warp stops where it first uses what it has asked for. So it asks for all table entries at once, and for a
 * direction's spinor and link together. */
INLINE void add_neighbours(cplx *sum, const struct matrices *, struct lookahead *, const struct hop_args *a,
                           struct scope scope, int item, struct strand strand)
{
    int entries[DIRECTIONS];
    UNROLL
    for (int projector = 0; projector < DIRECTIONS; projector++)
        entries[projector] = a->legs[projector].neighbour[item];
    struct link_field links = a->links;
    if (!scope.rare_cases)
        links.two_rows = true;
    if (!scope.rare_cases && !strand.is_slice)
        links.view.items = a->in.items; /* the same number, which then takes one register */

    UNROLL
    for (int projector = 0; projector < DIRECTIONS; projector++) {
        const int place = place_of(entries[projector], strand);
        real words[WORDS_OF(SPINOR)];
        cplx u[LINK], v[SPINOR], h[HALF_SPINOR];
        if (scope.ghosts && (entries[projector] & NEIGHBOUR_GHOST))
            load_ghost_as_spinor(words, a->legs[projector].ghosts, place, strand.slot);
        else
            load_words(words, a->in, place, a->launch.columns.index[strand.slot], WORDS_OF(SPINOR));
        links.view.data = a->legs[projector].link;
        load_link(u, &links, item, 0, axis_of(projector));

        /* The unit goes in last, where it turns an addition into a multiply-add and costs nothing. */
        const real unit = unpack_in_units(v, SPINOR, words);
        project(h, projector, 1, v);
        add_transported(sum, projector, 0, u, unit, h);
        add_transported(sum, projector, 1, u, unit, h);
    }
}
#else
INLINE void add_neighbours(cplx *sum, const struct matrices *m, struct lookahead *ahead,
                           const struct hop_args *a, struct scope scope, int item, struct strand strand)
{
    (void)scope;
    cplx h[HALF_SPINOR], unpacked[LINK];
    const cplx *u = NULL;
    UNROLL
    for (int number = 0; number < HOP_STEPS; number++) {
        const struct step step = step_of(number, m->prepared);
        if (m->prepared || step.spin == 0) { /* what the step does not use is not loaded */
            load_neighbour(h, step.projector, a, neighbour_entry(a, item, step.projector), strand);
            u = link_of(unpacked, m, a, item, step.projector);
        }
        lookahead_step(ahead, a, strand, number, m->prepared);
        add_transported(sum, step.projector, step.spin, u, splat(1), h);
    }
}
#endif

#endif
