#include "physics/contractions/three_point/insertion_kernels.h"

#include "dslash/gamma.h"
#include "lib/device/kernel.h"

/* The trace over all but the spins at the current: [the sequential propagator's][the forward one's]. */
typedef struct {
    cplx e[4][4];
} open_spins;

/* Gamma(source_gamma) has one entry in a row, so each column of one propagator meets one of the other. */
INLINE void add_column(open_spins *sum, const struct insertion_args *a, int item, int column)
{
    const int spin = column / 3, colour = column % 3, partner = product_partner(a->source_gamma, spin);
    const int turns = product_turns(a->source_gamma, spin) + (partner < 2 ? 0 : 2); /* with one gamma5 */
    const cplx factor = add_turned(cplx_zero(), cplx_of(splat(1), splat(0)), turns);
    cplx left[SPINOR], right[SPINOR];
    prefetch_ahead(a->sequential, item, 3 * partner + colour, 2 * SPINOR);
    prefetch_ahead(a->forward, item, column, 2 * SPINOR);
    load_unpacked(left, SPINOR, a->sequential, item, 3 * partner + colour);
    load_unpacked(right, SPINOR, a->forward, item, column);
    UNROLL
    for (int r = 0; r < 4; r++) {
        UNROLL
        for (int c = 0; c < 3; c++) {
            const cplx turned = cmul(factor, right[3 * r + c]);
            UNROLL
            for (int q = 0; q < 4; q++)
                sum->e[q][r] = cconj_mul_add(sum->e[q][r], left[3 * q + c], turned);
        }
    }
}

/* Closes the spins with gamma5 Gamma(n). */
INLINE cplx closed(const open_spins *open, int n)
{
    cplx sum = cplx_zero();
    UNROLL
    for (int q = 0; q < 4; q++)
        sum = add_turned(sum, open->e[q][product_partner(n, q)], product_turns(n, q) + (q < 2 ? 0 : 2));
    return sum;
}

INLINE void insert_item(const struct insertion_args *a, struct work work)
{
    open_spins open;
    memset(&open, 0, sizeof open);
    NO_UNROLL
    for (int column = 0; column < SPINOR; column++)
        add_column(&open, a, work.item, column);

    cplx traces[GAMMAS];
    UNROLL
    for (int n = 0; n < GAMMAS; n++)
        traces[n] = closed(&open, n);
    for (int lane = 0; lane < LANES; lane++) {
        const int site = a->out.site[work.item * LANES + lane];
        const double sign = sign_on_site(&a->edge, site);
        dcomplex *density = a->out.values + (size_t)site * a->out.channels;
        UNROLL
        for (int n = 0; n < GAMMAS; n++)
            if (a->gammas >> n & 1)
                store_dcomplex(density++,
                               dcomplex_of(sign * LANE(traces[n].re, lane), sign * LANE(traces[n].im, lane)));
    }
}

KERNEL(insert, insert_item, struct insertion_args, 0)
KERNEL_TABLE(insertion_kernels) = {.insert = ENTRY(insert)};
