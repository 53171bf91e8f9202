/* For kernel files: the Wilson hop on one item, for which struct hop in dslash/fermion.h gives the formula.
 */
#ifndef DSLASH_WILSON_HOP_BODY_H
#define DSLASH_WILSON_HOP_BODY_H

#include "dslash/wilson/hop_ending.h"
#include "dslash/wilson/neighbour_sum.h"
#include "dslash/wilson/site_term.h"

/* v = (H + i twist gamma5) v, for each factor in turn */
INLINE void apply_factors(cplx *v, const struct matrices *m, const struct hop_args *a, int item)
{
    for (int f = 0; f < a->factors; f++) {
        const struct site_factor *factor = &a->factor[f];
#if FEW_REGISTERS
        if (factor->blocks.data && factor->twist == 0) {
            NO_UNROLL
            for (int chirality = 0; chirality < 2; chirality++)
                multiply_block_in_place(v + 6 * chirality, prepared_block(m, f, chirality));
            continue;
        }
#endif
        UNROLL
        for (int chirality = 0; chirality < 2; chirality++) {
            cplx unpacked[CLOVER_BLOCK], product[6], *part = v + 6 * chirality;
            if (factor->blocks.data)
                multiply_block(product, block_of(unpacked, m, a, item, f, chirality), part);
            else
                multiply_diagonal(product, (scalar)factor->diagonal, part);
            add_twist(part, product, (scalar)(chirality ? -factor->twist : factor->twist));
        }
    }
}

/* v = addend, or addend - A x: that term goes in here, while few registers are in use. */
INLINE void begin_sum(cplx *v, const struct matrices *m, const struct hop_args *a, int item, int column)
{
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        v[i] = cplx_zero();
    if (a->factors_on_x) {
        const real weight = -load_in_units(v, SPINOR, a->x, item, column);
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cscale(weight, v[i]);
        apply_factors(v, m, a, item);
    }
    if (a->addend.data)
        add_record(v, splat(1), a->addend, item, column);
}

/* With `shared`, the item's matrices are prepared once for all columns. */
INLINE void hop_columns(const struct hop_args *a, struct work work, struct scope scope, bool shared)
{
    struct unpacked_matrices room;
    const struct matrices m = prepare_matrices(shared ? &room : NULL, a, work.item);
    const bool has_neighbours = !scope.rare_cases || a->in.data;
    struct lookahead ahead = {0};
    if (has_neighbours)
        lookahead_item(&ahead, a, work.item, 1, shared);
    for (int slot = work.first_slot; slot < work.end_slot; slot++) {
        const int column = a->launch.columns.index[slot];
        cplx v[SPINOR];
        begin_sum(v, &m, a, work.item, column);
        if (has_neighbours) /* v += K in */
            add_neighbours(v, &m, &ahead, a, scope, work.item, column_strand(slot));
        if (!a->factors_on_x) {
            apply_factors(v, &m, a, work.item);
            subtract_x(v, a, work.item, column);
        }
        finish_hop(v, a, work, slot);
    }
}

#endif
