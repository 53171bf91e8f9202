/* For the kernels of hops: what follows the sum over the neighbours and the site term. */
#ifndef DSLASH_WILSON_HOP_ENDING_H
#define DSLASH_WILSON_HOP_ENDING_H

#include "dslash/wilson/hop_args.h"
#include "lib/device/kernel.h"
#include "lib/fields/algebra_kernels.h"

/* v += weight f */
INLINE void add_record(cplx *v, real weight, struct view f, int item, int column)
{
    cplx other[SPINOR];
    weight *= load_in_units(other, SPINOR, f, item, column);
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        v[i] = cadd(v[i], cscale(weight, other[i]));
}

#ifdef INTEGER_HOP
#include "dslash/wilson/integer/ending.h"
#else
/* |out|^2 and, with a probe, probe^+ out and out^+ x */
INLINE void add_sums(const cplx *out, const struct hop_args *a, struct work work, int slot)
{
    const int column = a->launch.columns.index[slot];
    cplx other[SPINOR];
    add_norm2(sums_of(work, slot) + SUM_NORM2, out, SPINOR);
    if (!a->probe.data)
        return;
    load_record(other, SPINOR, a->probe, work.item, serving(a->probe, column));
    add_inner_product(sums_of(work, slot) + SUM_PROBE, other, out, SPINOR);
    load_record(other, SPINOR, a->x, work.item, column);
    add_inner_product(sums_of(work, slot) + SUM_OUT_X, out, other, SPINOR);
}

/* v -= x, if the hop has an x. */
INLINE void subtract_x(cplx *v, const struct hop_args *a, int item, int column)
{
    if (a->x.data)
        add_record(v, splat(-1), a->x, item, column);
}

/* out = v or its negative, with the sums. */
INLINE void finish_hop(cplx *v, const struct hop_args *a, struct work work, int slot)
{
    const int column = a->launch.columns.index[slot];
    if (a->negated) {
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            v[i] = cplx_of(-v[i].re, -v[i].im);
    }
    if (a->launch.summing)
        add_sums(v, a, work, slot);
    if (a->out.data)
        store_record(a->out, work.item, column, v, SPINOR, a->streaming);
}
#endif

#endif
