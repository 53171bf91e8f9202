#include "physics/contractions/contraction_kernels.h"

#include "dslash/gamma.h"
#include "lib/device/kernel.h"

/* Entries are loaded as they are needed: three whole propagators fit no registers. */
INLINE cplx entry_of(struct view quark, int item, int sink_spin, int sink_colour, int source_spin,
                     int source_colour)
{
    return *(const cplx *)word_at(quark, item * LANES, 3 * source_spin + source_colour, 2 * SPINOR,
                                  2 * (3 * sink_spin + sink_colour));
}

INLINE void put_density(const struct densities *out, int item, int channel, cplx value, bool adds)
{
    for (int lane = 0; lane < LANES; lane++) {
        dcomplex *density = out->values + (size_t)out->site[item * LANES + lane] * out->channels + channel;
        const dcomplex term = dcomplex_of(LANE(value.re, lane), LANE(value.im, lane));
        *density = adds ? dadd(*density, term) : term;
    }
}

INLINE void mesons_item(const struct meson_args *a, struct work work)
{
    for (int channel = work.first_slot; channel < work.end_slot; channel++) {
        const int left = a->sink[channel], right = a->source[channel];
        cplx sum = cplx_zero();
        for (int qs = 0; qs < 16; qs++) {
            /* The quark's entry (r, s) meets the antiquark's entry (q, t). */
            const int q = qs / 4, s = qs % 4, r = product_partner(left, q), t = product_partner(right, s);
            cplx trace = cplx_zero();
            UNROLL
            for (int n = 0; n < 9; n++)
                trace = cconj_mul_add(trace, entry_of(a->antiquark, work.item, q, n % 3, t, n / 3),
                                      entry_of(a->quark, work.item, r, n % 3, s, n / 3));
            sum = add_turned(sum, trace, product_turns(left, q) + product_turns(right, s) + ((q ^ t) & 2));
        }
        put_density(&a->out, work.item, channel, sum, false);
    }
}

typedef struct {
    cplx e[4][4];
} spins;

INLINE void clear(spins *m)
{
    UNROLL
    for (int n = 0; n < 16; n++)
        m->e[n / 4][n % 4] = cplx_zero();
}

INLINE bool vanishes(dcomplex z)
{
    return z.re == 0 && z.im == 0;
}

/* bare = the diquark's colours (n, k), without its source matrix. */
INLINE void bare_diquark(spins *bare, const struct baryon_args *a, int item, int n, int k)
{
    clear(bare);
    for (int r = 0; r < 16; r++) {
        const dcomplex coupling = a->sink.e[r / 4][r % 4];
        for (int swaps = 0; swaps < 4 && !vanishes(coupling); swaps++) {
            const int i = (k + 1 + swaps % 2) % 3, j = 3 - i - k, l = (n + 1 + swaps / 2) % 3, m = 3 - l - n;
            const cplx factor = cplx_splat(dscale(swaps % 3 ? -1 : 1, coupling));
            UNROLL
            for (int s = 0; s < 4; s++) {
                const cplx left = cmul(factor, entry_of(a->a, item, r / 4, i, s, l));
                UNROLL
                for (int t = 0; t < 4; t++)
                    bare->e[s][t] = cmul_add(bare->e[s][t], left, entry_of(a->b, item, r % 4, j, t, m));
            }
        }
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
        cplx row[4] = {cplx_zero(), cplx_zero(), cplx_zero(), cplx_zero()};
        for (int r = 0; r < 4; r++)
            for (int t = 0; t < 4 && !vanishes(a->source.e[r][s]); t++)
                row[t] = cmul_add(row[t], cplx_splat(a->source.e[r][s]), bare.e[r][t]);
        trace = cadd(trace, row[s]);
        UNROLL
        for (int rt = 0; rt < 16; rt++)
            exchange->e[rt / 4][rt % 4] =
                cmul_add(exchange->e[rt / 4][rt % 4], entry_of(a->c, item, rt / 4, k, s, n), row[rt % 4]);
    }
    UNROLL
    for (int rt = 0; rt < 16; rt++)
        direct->e[rt / 4][rt % 4] =
            cmul_add(direct->e[rt / 4][rt % 4], entry_of(a->c, item, rt / 4, k, rt % 4, n), trace);
}

INLINE void baryons_item(const struct baryon_args *a, struct work work)
{
    spins direct, exchange;
    clear(&direct);
    clear(&exchange);
    for (int colours = 0; colours < 9; colours++)
        add_third_quark(&direct, &exchange, a, work.item, colours / 3, colours % 3);
    for (int channel = 0; a->begins && channel < a->out.channels; channel++)
        put_density(&a->out, work.item, channel, cplx_zero(), false);
    for (int n = 0; n < a->traces; n++) {
        const struct baryon_trace *trace = &a->trace[n];
        cplx sum = cplx_zero();
        for (int rt = 0; rt < 16; rt++)
            sum = cmul_add(sum, cplx_splat(trace->projector.e[rt % 4][rt / 4]),
                           cadd(cscale(splat(trace->direct), direct.e[rt / 4][rt % 4]),
                                cscale(splat(trace->exchange), exchange.e[rt / 4][rt % 4])));
        put_density(&a->out, work.item, trace->channel, sum, true);
    }
}

INLINE void fourier_item(const struct fourier_args *a, struct work work)
{
    const int channels = a->in.channels, channel = work.item % channels,
              wave = work.item / channels % a->waves;
    const int first_site = work.item / channels / a->waves * a->slice_stride;
    const dcomplex *phases = a->phases + (size_t)wave * 3 * a->max_extent;
    dcomplex sum = {0, 0};
    for (int z = 0; z < a->extent[2]; z++) {
        dcomplex plane = {0, 0};
        for (int y = 0; y < a->extent[1]; y++) {
            const dcomplex *line =
                a->in.values + (size_t)(first_site + z * a->stride[2] + y * a->stride[1]) * channels;
            dcomplex row = {0, 0};
            for (int x = 0; x < a->extent[0]; x++)
                row = dmul_add(row, phases[x], line[(size_t)x * a->stride[0] * channels + channel]);
            plane = dmul_add(plane, phases[a->max_extent + y], row);
        }
        sum = dmul_add(sum, phases[2 * a->max_extent + z], plane);
    }
    a->sums[work.item] = sum;
}

KERNEL(mesons, mesons_item, struct meson_args, 0)
KERNEL(baryons, baryons_item, struct baryon_args, 0)
KERNEL(fourier, fourier_item, struct fourier_args, 0)

KERNEL_TABLE(contraction_kernels) = {ENTRY(mesons), ENTRY(baryons), ENTRY(fourier)};
