#include "physics/contractions/three_point/sequential_kernels.h"

#include "lib/device/kernel.h"

/* Sets the source's factor in the lanes that are on the slice, and 0 in the others. False if none is. */
INLINE bool find_factor(cplx *factor, const struct sequential_args *a, int item)
{
    bool is_on_slice = false;
    *factor = cplx_zero();
    for (int lane = 0; lane < LANES; lane++) {
        int x[4], slice = 0;
        double turns = 0;
        global_coordinates(&a->geometry, a->site[item * LANES + lane], x);
        UNROLL
        for (int mu = 0; mu < 4; mu++) {
            const int extent = a->geometry.global[mu];
            turns += (double)(a->momentum[mu] * (x[mu] - a->origin[mu]) % extent) / extent;
            slice = mu == a->direction ? x[mu] : slice;
        }
        if (slice != a->slice)
            continue;
        is_on_slice = true;
        LANE(factor->re, lane) = a->sign * cos(2 * M_PI * turns);
        LANE(factor->im, lane) = a->sign * sin(2 * M_PI * turns);
    }
    return is_on_slice;
}

INLINE void meson_source_item(const struct sequential_args *a, struct work work)
{
    cplx factor;
    if (!find_factor(&factor, a, work.item))
        return;
    for (int column = work.first_slot; column < work.end_slot; column++) {
        const bool is_negated = a->ends_in_gamma5 && column >= SPINOR / 2;
        const cplx weight = cscale(splat(is_negated ? -1 : 1), factor);
        cplx in[SPINOR], out[SPINOR];
        load_unpacked(in, SPINOR, a->first, work.item, column);
        UNROLL
        for (int row = 0; row < SPINOR; row++) {
            cplx sum = cplx_zero();
            UNROLL
            for (int spin = 0; spin < 4; spin++)
                sum = cmul_add(sum, cplx_splat(a->left.e[row / 3][spin]), in[3 * spin + row % 3]);
            out[row] = cmul(weight, sum);
        }
        store_unpacked(a->out, work.item, column, out, SPINOR, false);
    }
}

/* The three sink colours of a quark, for a pair of spins and a source colour. */
INLINE void load_colours(cplx *v, struct view quark, int item, int spins, int source_colour)
{
    const int sink_spin = spins / 4, source_spin = spins % 4;
    UNROLL
    for (int colour = 0; colour < 3; colour++)
        v[colour] = load_number(quark, item, 3 * source_spin + source_colour, SPINOR, 3 * sink_spin + colour);
}

/* sum^k += the term's colours (k, n). Each eps_ijk makes a cross product. */
INLINE void add_term(cplx *sum, const struct sequential_args *a, const struct diquark_term *term, int item,
                     int n)
{
    const dcomplex weight = load_dcomplex(&term->weight);
    NO_UNROLL
    for (int step = 1; step <= 2; step++) {
        const int l = (n + step) % 3, m = 3 - l - n;
        const cplx factor = cplx_splat(dscale(step == 1 ? 1 : -1, weight));
        cplx u[3], v[3];
        load_colours(u, a->first, item, term->first, l);
        load_colours(v, a->second, item, term->second, m);
        UNROLL
        for (int k = 0; k < 3; k++) {
            const int i = (k + 1) % 3, j = (k + 2) % 3;
            sum[k] = cmul_add(sum[k], factor, cmul_sub(cmul(u[i], v[j]), u[j], v[i]));
        }
    }
}

INLINE void baryon_source_item(const struct sequential_args *a, struct work work)
{
    cplx factor;
    if (!find_factor(&factor, a, work.item))
        return;
    for (int column = work.first_slot; column < work.end_slot; column++) {
        const int source_spin = column / 3, source_colour = column % 3;
        cplx out[SPINOR];
        UNROLL
        for (int spin = 0; spin < 4; spin++) {
            const int spins = 4 * spin + source_spin;
            cplx sum[3] = {cplx_zero(), cplx_zero(), cplx_zero()};
            for (int n = a->first_term[spins]; n < a->first_term[spins + 1]; n++)
                add_term(sum, a, &a->terms[n], work.item, source_colour);
            UNROLL
            for (int colour = 0; colour < 3; colour++)
                out[3 * spin + colour] = cmul(factor, cconj(sum[colour]));
        }
        store_unpacked(a->out, work.item, column, out, SPINOR, false);
    }
}

KERNEL(meson_source, meson_source_item, struct sequential_args, 0)
KERNEL(baryon_source, baryon_source_item, struct sequential_args, 0)
KERNEL_TABLE(sequential_kernels) = {.meson = ENTRY(meson_source), .baryon = ENTRY(baryon_source)};
