#include "physics/quarks/source_kernels.h"

#include "lib/base/noise.h"
#include "lib/fields/quark_kernel.h"
#include "physics/gauge/chroma_random.h"

/* 1 in the lanes whose site lies within the source's box, else 0. */
INLINE real where_covered(const struct source_args *a, int item)
{
    real covered = splat(0);
    for (int lane = 0; lane < LANES; lane++) {
        int x[4];
        bool is_within = true;
        global_coordinates(&a->geometry, a->site[item * LANES + lane], x);
        UNROLL
        for (int mu = 0; mu < 4; mu++)
            is_within &= x[mu] >= a->lower[mu] && x[mu] <= a->upper[mu] && !(a->skips_odd[mu] && x[mu] % 2);
        if (a->noise.sites != BOTH_PARITIES)
            is_within &= parity_of(x) == (a->noise.sites == EVEN_PARITY ? EVEN : ODD);
        LANE(covered, lane) = is_within;
    }
    return covered;
}

INLINE void put_units_item(const struct source_args *a, struct work work, int record)
{
    const real covered = where_covered(a, work.item);
    if (!in_any_lane(bits_of(covered)))
        return;
    for (int column = work.first_slot; column < work.end_slot; column++) {
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < record; i++)
            v[i] = cplx_of(a->units[column] >> i & 1 ? covered : splat(0), splat(0));
        store_unpacked(a->out, work.item, column, v, record, false);
    }
}

/* v = 1, -1, i or -i in each entry of the covered lanes, and 0 in the others. */
INLINE void draw_roots(cplx *v, const struct source_args *a, int item, real covered, int record)
{
    const uint32_t purpose = UINT32_MAX; /* no sweep of a heatbath has this */
    for (int lane = 0; lane < LANES; lane++) {
        struct noise noise =
            noise_stream(a->noise.seed, global_site(&a->geometry, a->site[item * LANES + lane]), purpose);
        UNROLL
        for (int i = 0; i < record; i++) {
            const int root = (int)(a->noise.roots * noise_uniform(&noise));
            const double sign = LANE(covered, lane) == 0 ? 0 : root % 2 == 0 ? 1 : -1;
            LANE(v[i].re, lane) = root < 2 ? sign : 0;
            LANE(v[i].im, lane) = root < 2 ? 0 : sign;
        }
    }
}

INLINE int diluted_column(const struct noise_source *noise, int spin, int colour)
{
    const int of_spin = noise->by_spin ? spin : 0;
    return noise->by_colour ? 3 * of_spin + colour : of_spin;
}

INLINE void put_noise_item(const struct source_args *a, struct work work, int record)
{
    const real covered = where_covered(a, work.item);
    if (!in_any_lane(bits_of(covered)))
        return;
    cplx roots[SPINOR], v[SPINOR];
    memset(roots, 0, sizeof roots);
    draw_roots(roots, a, work.item, covered, record);
    for (int column = work.first_slot; column < work.end_slot; column++) {
        UNROLL
        for (int spin = 0; spin < record / 3; spin++) {
            UNROLL
            for (int colour = 0; colour < 3; colour++) {
                const int i = 3 * spin + colour;
                v[i] = diluted_column(&a->noise, spin, colour) == column ? roots[i] : cplx_zero();
            }
        }
        store_unpacked(a->out, work.item, column, v, record, false);
    }
}

INLINE void store_diagonal(const struct source_args *a, struct work work, cplx value, int record)
{
    for (int column = work.first_slot; column < work.end_slot; column++) {
        cplx v[SPINOR];
        UNROLL
        for (int i = 0; i < record; i++)
            v[i] = i == column ? value : cplx_zero();
        store_unpacked(a->out, work.item, column, v, record, false);
    }
}

/* exp(+i wave (x - origin)) */
INLINE void put_wave_item(const struct source_args *a, struct work work, int record)
{
    const real covered = where_covered(a, work.item);
    if (!in_any_lane(bits_of(covered)))
        return;
    cplx phase = cplx_zero();
    for (int lane = 0; lane < LANES; lane++) {
        int x[4];
        double turns = 0;
        global_coordinates(&a->geometry, a->site[work.item * LANES + lane], x);
        UNROLL
        for (int mu = 0; mu < 4; mu++)
            turns += a->wave[mu] * (x[mu] - a->origin[mu]) / a->geometry.global[mu];
        LANE(phase.re, lane) = cos(2 * M_PI * turns);
        LANE(phase.im, lane) = sin(2 * M_PI * turns);
    }
    store_diagonal(a, work, cscale(covered, phase), record);
}

INLINE struct chroma_random chroma_random_of(const struct source_args *a, int item, int lane)
{
    return chroma_random_at(a->chroma.seed, global_site(&a->geometry, a->site[item * LANES + lane]),
                            a->chroma_step);
}

/* (+-1 +- i) / sqrt(2) */
INLINE void put_z2_wall_item(const struct source_args *a, struct work work)
{
    const real covered = where_covered(a, work.item);
    if (!in_any_lane(bits_of(covered)))
        return;
    cplx root = cplx_zero();
    for (int lane = 0; lane < LANES; lane++) {
        struct chroma_random random = chroma_random_of(a, work.item, lane);
        LANE(root.re, lane) = chroma_draw(&random) > 0.5 ? M_SQRT1_2 : -M_SQRT1_2;
        LANE(root.im, lane) = chroma_draw(&random) > 0.5 ? M_SQRT1_2 : -M_SQRT1_2;
    }
    store_diagonal(a, work, cscale(covered, root), SPINOR);
}

INLINE bool is_in_mask(const struct source_args *a, int item, int lane)
{
    int x[4];
    global_coordinates(&a->geometry, a->site[item * LANES + lane], x);
    UNROLL
    for (int mu = 0; mu < 4; mu++)
        x[mu] %= a->chroma.period[mu];
    return mask_keeps(&a->chroma, (int)box_index(a->chroma.period, x));
}

/* Each entry has its draw, whether or not it is kept. */
INLINE void put_zn_noise_item(const struct source_args *a, struct work work)
{
    const real covered = where_covered(a, work.item);
    if (!in_any_lane(bits_of(covered)))
        return;
    cplx v[SPINOR];
    memset(v, 0, sizeof v);
    for (int lane = 0; lane < LANES; lane++) {
        if (LANE(covered, lane) == 0 || !is_in_mask(a, work.item, lane))
            continue;
        struct chroma_random random = chroma_random_of(a, work.item, lane);
        for (int i = 0; i < SPINOR; i++) {
            const double angle = 2 * M_PI * floor(a->chroma.roots * chroma_draw(&random)) / a->chroma.roots;
            const bool is_kept = (a->chroma.spins >> i / 3 & 1) && (a->chroma.colours >> i % 3 & 1);
            LANE(v[i].re, lane) = is_kept ? cos(angle) : 0;
            LANE(v[i].im, lane) = is_kept ? sin(angle) : 0;
        }
    }
    store_unpacked(a->out, work.item, 0, v, SPINOR, false);
}

INLINE void unpack_item(const struct source_args *a, struct work work)
{
    for (int column = work.first_slot; column < work.end_slot; column++) {
        const int source_spin = column / 3, source_colour = column % 3;
        cplx colours[3], v[SPINOR];
        bits nonzero = bits_of(splat(0));
        UNROLL
        for (int colour = 0; colour < 3; colour++) {
            colours[colour] = load_number(a->packed, work.item, 0, SPINOR, 3 * source_colour + colour);
            nonzero |= bits_of(colours[colour].re) | bits_of(colours[colour].im);
        }
        if (!in_any_lane(nonzero))
            continue;
        UNROLL
        for (int spin = 0; spin < 4; spin++) {
            UNROLL
            for (int colour = 0; colour < 3; colour++)
                v[3 * spin + colour] = spin == source_spin ? colours[colour] : cplx_zero();
        }
        store_unpacked(a->out, work.item, column, v, SPINOR, false);
    }
}

INLINE void fill_slices_item(const struct source_args *a, struct work work)
{
    cplx v[SPINOR];
    memset(v, 0, sizeof v);
    for (int lane = 0; lane < LANES; lane++) {
        int x[4], slice = 0;
        global_coordinates(&a->geometry, a->site[work.item * LANES + lane], x);
        UNROLL
        for (int mu = 0; mu < 4; mu++)
            slice = mu == a->direction ? x[mu] : slice;
        UNROLL
        for (int i = 0; i < SPINOR; i++) {
            const dcomplex value = a->on_slices[i * a->geometry.global[a->direction] + slice];
            LANE(v[i].re, lane) = value.re;
            LANE(v[i].im, lane) = value.im;
        }
    }
    store_unpacked(a->out, work.item, a->launch.columns.index[work.first_slot], v, SPINOR, false);
}

QUARK_KERNEL(put_units, put_units_item, struct source_args, 0)
QUARK_KERNEL(put_noise, put_noise_item, struct source_args, 0)
QUARK_KERNEL(put_wave, put_wave_item, struct source_args, 0)
KERNEL(put_z2_wall, put_z2_wall_item, struct source_args, 0)
KERNEL(put_zn_noise, put_zn_noise_item, struct source_args, 0)
KERNEL(unpack_shell, unpack_item, struct source_args, 0)
KERNEL(fill_slices, fill_slices_item, struct source_args, 0)
KERNEL_TABLE(source_kernels) = {.put_units = QUARK_ENTRIES(put_units),
                                .put_noise = QUARK_ENTRIES(put_noise),
                                .put_wave = QUARK_ENTRIES(put_wave),
                                .put_z2_wall = ENTRY(put_z2_wall),
                                .put_zn_noise = ENTRY(put_zn_noise),
                                .unpack = ENTRY(unpack_shell),
                                .fill_slices = ENTRY(fill_slices)};
