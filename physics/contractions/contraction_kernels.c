#include "physics/contractions/contraction_kernels.h"

#include "dslash/gamma.h"
#include "lib/device/kernel.h"

/* Entries are loaded as they are needed: three whole propagators fit no registers. */
INLINE cplx entry_of(struct view quark, int item, int sink_spin, int sink_colour, int source_spin,
                     int source_colour)
{
    return load_number(quark, item, 3 * source_spin + source_colour, SPINOR, 3 * sink_spin + sink_colour);
}

INLINE void put_density(const struct densities *out, int item, int channel, cplx value, bool adds)
{
    for (int lane = 0; lane < LANES; lane++) {
        dcomplex *density = out->values + (size_t)out->site[item * LANES + lane] * out->channels + channel;
        const dcomplex term = dcomplex_of(LANE(value.re, lane), LANE(value.im, lane));
        store_dcomplex(density, adds ? dadd(load_dcomplex(density), term) : term);
    }
}

/* tr_colour[antiquark_qt^+ quark_rs], for spins q, t, r and s */
INLINE cplx colour_trace(const struct meson_args *a, int item, int q, int t, int r, int s)
{
    cplx trace = cplx_zero();
    FOR_EACH_ENTRY(source, sink)
        trace = cconj_mul_add(trace, entry_of(a->antiquark, item, q, sink, t, source),
                              entry_of(a->quark, item, r, sink, s, source));
    return trace;
}

/* A Gamma has one entry in each row, so the quark's spins (r, s) meet only the antiquark's (q, t). */
INLINE void mesons_item(const struct meson_args *a, struct work work)
{
    real sign = splat(1);
    for (int lane = 0; lane < LANES; lane++)
        LANE(sign, lane) = sign_on_site(&a->edge, a->out.site[work.item * LANES + lane]);
    for (int channel = work.first_slot; channel < work.end_slot; channel++) {
        const int left = a->sink[channel], right = a->source[channel];
        cplx sum = cplx_zero();
        NO_UNROLL
        for (int q = 0; q < 4; q++) {
            NO_UNROLL
            for (int s = 0; s < 4; s++) {
                const int r = product_partner(left, q), t = product_partner(right, s);
                const int gamma5_turns = (q < 2) == (t < 2) ? 0 : 2; /* of both gamma5 together */
                const int turns = product_turns(left, q) + product_turns(right, s) + gamma5_turns;
                sum = add_turned(sum, colour_trace(a, work.item, q, t, r, s), turns);
            }
        }
        put_density(&a->out, work.item, channel, cplx_of(sign * sum.re, sign * sum.im), false);
    }
}

/* A bit for each direction in which a lane's site is an odd number of steps from the origin. */
INLINE int odd_directions(const struct staggered_meson_args *a, int item, int lane)
{
    int x[4], odd = 0;
    global_coordinates(&a->geometry, a->out.site[item * LANES + lane], x);
    UNROLL
    for (int mu = 0; mu < 4; mu++)
        odd |= ((x[mu] ^ a->origin[mu]) & 1) << mu;
    return odd;
}

INLINE void staggered_mesons_item(const struct staggered_meson_args *a, struct work work)
{
    cplx trace = cplx_zero();
    FOR_EACH_ENTRY(source, sink)
        trace = cconj_mul_add(trace, load_number(a->antiquark, work.item, source, COLOUR_VECTOR, sink),
                              load_number(a->quark, work.item, source, COLOUR_VECTOR, sink));
    int odd[LANES];
    for (int lane = 0; lane < LANES; lane++)
        odd[lane] = odd_directions(a, work.item, lane);

    for (int channel = work.first_slot; channel < work.end_slot; channel++) {
        real sign = splat(1);
        for (int lane = 0; lane < LANES; lane++) {
            const int flips = odd[lane] & a->alternates[channel];
            LANE(sign, lane) = (flips ^ flips >> 1 ^ flips >> 2 ^ flips >> 3) & 1 ? -1 : 1;
        }
        put_density(&a->out, work.item, channel, cscale(sign, trace), false);
    }
}

typedef struct {
    cplx e[4][4];
} spins;

INLINE void clear(spins *m)
{
    UNROLL
    for (int r = 0; r < 4; r++) {
        UNROLL
        for (int t = 0; t < 4; t++)
            m->e[r][t] = cplx_zero();
    }
}

INLINE bool vanishes(dcomplex z)
{
    return z.re == 0 && z.im == 0;
}

/* bare_st += sink_qr eps_ijk eps_lmn a_{qs}^{il} b_{rt}^{jm}. With k given, eps_ijk is 1 for i = k + 1 and -1
 * for i = k + 2, modulo 3, where j is the colour that is left. */
INLINE void add_colour_pairs(spins *bare, const struct baryon_args *a, int item, int q, int r, int n, int k)
{
    NO_UNROLL
    for (int source_step = 1; source_step <= 2; source_step++) {
        NO_UNROLL
        for (int sink_step = 1; sink_step <= 2; sink_step++) {
            const int i = (k + sink_step) % 3, j = 3 - i - k;
            const int l = (n + source_step) % 3, m = 3 - l - n;
            const cplx factor = cplx_splat(dscale(sink_step == source_step ? 1 : -1, a->sink.e[q][r]));
            UNROLL
            for (int s = 0; s < 4; s++) {
                const cplx left = cmul(factor, entry_of(a->a, item, q, i, s, l));
                UNROLL
                for (int t = 0; t < 4; t++)
                    bare->e[s][t] = cmul_add(bare->e[s][t], left, entry_of(a->b, item, r, j, t, m));
            }
        }
    }
}

/* bare = the diquark's colours (n, k), without its source matrix. */
INLINE void bare_diquark(spins *bare, const struct baryon_args *a, int item, int n, int k)
{
    clear(bare);
    NO_UNROLL
    for (int q = 0; q < 4; q++) {
        NO_UNROLL
        for (int r = 0; r < 4; r++)
            if (!vanishes(a->sink.e[q][r]))
                add_colour_pairs(bare, a, item, q, r, n, k);
    }
}

/* direct += c tr_spin(D) and exchange += c D, for the colours (k, n) of c. */
INLINE void add_third_quark(spins *direct, spins *exchange, const struct baryon_args *a, int item, int n,
                            int k)
{
    spins bare;
    bare_diquark(&bare, a, item, n, k);
    cplx trace = cplx_zero();
    for (int s = 0; s < 4; s++) {
        /* row = row s of D = source^T bare */
        cplx row[4] = {cplx_zero(), cplx_zero(), cplx_zero(), cplx_zero()};
        for (int r = 0; r < 4; r++)
            for (int t = 0; t < 4 && !vanishes(a->source.e[r][s]); t++)
                row[t] = cmul_add(row[t], cplx_splat(a->source.e[r][s]), bare.e[r][t]);
        trace = cadd(trace, row[s]);
        UNROLL
        for (int r = 0; r < 4; r++) {
            UNROLL
            for (int t = 0; t < 4; t++)
                exchange->e[r][t] = cmul_add(exchange->e[r][t], entry_of(a->c, item, r, k, s, n), row[t]);
        }
    }
    UNROLL
    for (int r = 0; r < 4; r++) {
        UNROLL
        for (int t = 0; t < 4; t++)
            direct->e[r][t] = cmul_add(direct->e[r][t], entry_of(a->c, item, r, k, t, n), trace);
    }
}

/* tr[projector (direct + exchange)], each of the two with the trace's weight for it */
INLINE cplx projected_trace(const struct baryon_trace *trace, const spins *direct, const spins *exchange)
{
    cplx sum = cplx_zero();
    for (int r = 0; r < 4; r++) {
        for (int t = 0; t < 4; t++) {
            const cplx both = cadd(cscale(splat(trace->direct), direct->e[r][t]),
                                   cscale(splat(trace->exchange), exchange->e[r][t]));
            sum = cmul_add(sum, cplx_splat(trace->projector.e[t][r]), both);
        }
    }
    return sum;
}

INLINE void baryons_item(const struct baryon_args *a, struct work work)
{
    spins direct, exchange;
    clear(&direct);
    clear(&exchange);
    NO_UNROLL
    for (int n = 0; n < 3; n++) {
        NO_UNROLL
        for (int k = 0; k < 3; k++)
            add_third_quark(&direct, &exchange, a, work.item, n, k);
    }
    for (int channel = 0; a->begins && channel < a->out.channels; channel++)
        put_density(&a->out, work.item, channel, cplx_zero(), false);
    for (int n = 0; n < a->traces; n++) {
        const struct baryon_trace *trace = &a->trace[n];
        put_density(&a->out, work.item, trace->channel, projected_trace(trace, &direct, &exchange), true);
    }
}

INLINE void fourier_item(const struct fourier_args *a, struct work work)
{
    const int channel = work.item % a->channels;
    const int wave = work.item / a->channels % a->waves;
    const int line = work.item / a->channels / a->waves;
    const int inner = line % a->inners, outer = line / a->inners;
    const size_t first_site = (size_t)outer * a->extent * a->inners + inner;
    const size_t stride = (size_t)a->inners * a->stems * a->channels;
    const dcomplex *in = a->in + (first_site * a->stems + a->stem[wave]) * a->channels + channel;
    dcomplex sum = {0, 0};
    for (int x = 0; x < a->extent; x++)
        sum = dmul_add(sum, load_dcomplex(a->phases + x * a->waves + wave), load_dcomplex(in + x * stride));
    store_dcomplex(a->out + work.item, sum);
}

KERNEL(mesons, mesons_item, struct meson_args, 0)
KERNEL(staggered_mesons, staggered_mesons_item, struct staggered_meson_args, 0)
KERNEL(baryons, baryons_item, struct baryon_args, 0)
KERNEL(fourier, fourier_item, struct fourier_args, 0)

KERNEL_TABLE(contraction_kernels) = {ENTRY(mesons), ENTRY(staggered_mesons), ENTRY(baryons), ENTRY(fourier)};
