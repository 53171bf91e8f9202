/* For the kernels of hops with INTEGER_HOP: the finish_hop of dslash/wilson/hop_ending.h. Its sums are those
 * of the result as it is stored, and are formed in integers. */
#ifndef DSLASH_WILSON_INTEGER_ENDING_H
#define DSLASH_WILSON_INTEGER_ENDING_H

#include "dslash/wilson/hop_args.h"
#include "lib/device/kernel.h"
#include "lib/device/pairs.h"
#include "lib/fields/algebra_kernels.h"

/* Re(a^+ b) for two spinors, in their steps. Four products of 15-bit pairs fit 32 bits. */
INLINE real dot_of_pairs(const real *a, const real *b)
{
    real sum = splat(0);
    UNROLL
    for (int first = 0; first < SPINOR; first += 4) {
        int32s part = pair_dot((pairs)a[first], (pairs)b[first]);
        UNROLL
        for (int i = first + 1; i < first + 4; i++)
            part = pair_dot_add(part, (pairs)a[i], (pairs)b[i]);
        sum = first ? sum + CONVERT(part, real) : CONVERT(part, real);
    }
    return sum;
}

/* sums[0] + i sums[1] += other^+ out or, with a sign of -1, its conjugate. `turned` is -i out. */
INLINE void add_product_of_pairs(wide *sums, const real *other, const real *out, const real *turned,
                                 scalar sign)
{
    sums[0] += CONVERT(dot_of_pairs(other, out) * step_size(other) * step_size(out), wide);
    sums[1] += CONVERT(dot_of_pairs(other, turned) * step_size(other) * (sign * step_size(out)), wide);
}

/* |out|^2 and, with a probe, probe^+ out and out^+ x */
INLINE void add_sums(const real *out, const struct hop_args *a, struct work work, int slot)
{
    const int column = a->launch.columns.index[slot];
    wide *sums = sums_of(work, slot);
    sums[SUM_NORM2] += CONVERT(dot_of_pairs(out, out) * step_size(out) * step_size(out), wide);
    if (!a->probe.data)
        return;
    real turned[SPINOR];
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        turned[i] = (real)pair_conjugate(pair_swapped((pairs)out[i]));
    const real *probe = record_of(a->probe, work.item, serving(a->probe, column), WORDS_OF(SPINOR));
    add_product_of_pairs(sums + SUM_PROBE, probe, out, turned, 1);
    add_product_of_pairs(sums + SUM_OUT_X, record_of(a->x, work.item, column, WORDS_OF(SPINOR)), out, turned,
                         -1);
}

/* v -= x, if the hop has an x. */
INLINE void subtract_x(cplx *v, const struct hop_args *a, int item, int column)
{
    if (!a->x.data)
        return;
    const real *x = record_of(a->x, item, column, WORDS_OF(SPINOR)), unit = x[SPINOR];
    cplx *difference = in_memory(v);
    UNROLL
    for (int i = 0; i < SPINOR; i++)
        difference[i] = csub(difference[i], cscale(unit, unpack_pair(x[i])));
}

/* out = v or its negative, with the sums. */
INLINE void finish_hop(cplx *v, const struct hop_args *a, struct work work, int slot)
{
    const int column = a->launch.columns.index[slot];
    real out[WORDS_OF(SPINOR)];
    const real largest = largest_part(in_memory(v), SPINOR);
    pack_record(out, in_memory(v), SPINOR, largest);
    if (a->negated) {
        UNROLL
        for (int i = 0; i < SPINOR; i++)
            out[i] = (real) - (pairs)out[i];
    }
    if (a->launch.summing)
        add_sums(out, a, work, slot);
    if (a->out.data)
        store_words(a->out, work.item, column, WORDS_OF(SPINOR), out, a->streaming);
}

#endif
