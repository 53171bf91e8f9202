#include "physics/noise/noise_kernels.h"

#include "dslash/gamma.h"
#include "lib/base/noise.h"
#include "lib/device/kernel.h"

INLINE bool holds_site(const struct piece_args *a, const struct noise_piece *piece, const int x[4])
{
    bool holds = x[3] <= piece->last_slice && (piece->parity == UNDILUTED || piece->parity == parity_of(x));
    UNROLL
    for (int mu = 3; mu >= 0; mu--)
        holds = holds && x[mu] >= piece->first[mu] && (x[mu] - piece->first[mu]) % a->spacing[mu] == 0;
    return holds;
}

INLINE dcomplex wave_at(const struct piece_args *a, const struct noise_piece *piece, const int x[4])
{
    double turns = 0;
    UNROLL
    for (int mu = 0; mu < 3; mu++)
        turns += (double)(piece->momentum[mu] * x[mu] % a->geometry.global[mu]) / a->geometry.global[mu];
    return turns == 0 ? dcomplex_of(1, 0) : dcomplex_of(cos(2 * M_PI * turns), -sin(2 * M_PI * turns));
}

/* Each entry takes two bits of one random word: a sign, and for Z4 a factor i. */
INLINE void draw_spinor(dcomplex *v, const struct piece_args *a, const struct noise_piece *piece,
                        const int x[4])
{
    struct noise noise = noise_stream(a->seed, box_index(a->geometry.global, x), piece->hit);
    philox(noise.output, noise.counter, noise.key);
    const dcomplex wave = wave_at(a, piece, x);
    UNROLL
    for (int i = 0; i < SPINOR; i++) {
        const int spin = i / 3, colour = i % 3;
        const bool is_held = (piece->spin == UNDILUTED || piece->spin == spin) &&
                             (piece->colour == UNDILUTED || piece->colour == colour);
        const uint32_t drawn = noise.output[0] >> 2 * (a->links_spins ? colour : i);
        const dcomplex turned = a->roots == 4 && (drawn & 2) ? dcomplex_of(-wave.im, wave.re) : wave;
        v[i] = is_held ? dscale(drawn & 1 ? -1 : 1, turned) : dcomplex_of(0, 0);
    }
}

INLINE void put_pieces_item(const struct piece_args *a, struct work work)
{
    int x[LANES][4];
    for (int lane = 0; lane < LANES; lane++)
        global_coordinates(&a->geometry, a->site[work.item * LANES + lane], x[lane]);
    for (int column = work.first_slot; column < work.end_slot; column++) {
        cplx v[SPINOR];
        memset(v, 0, sizeof v);
        for (int lane = 0; lane < LANES; lane++) {
            if (!holds_site(a, &a->piece[column], x[lane]))
                continue;
            dcomplex drawn[SPINOR];
            draw_spinor(drawn, a, &a->piece[column], x[lane]);
            UNROLL
            for (int i = 0; i < SPINOR; i++) {
                LANE(v[i].re, lane) = drawn[i].re;
                LANE(v[i].im, lane) = drawn[i].im;
            }
        }
        store_unpacked(a->out, work.item, column, v, SPINOR, false);
    }
}

/* The sum over colours of left^+ right, in one spin and column of each. */
INLINE cplx colour_product(const struct bilinear_args *a, int item, int left_column, int left_spin,
                           int right_column, int right_spin)
{
    cplx sum = cplx_zero();
    UNROLL
    for (int colour = 0; colour < 3; colour++)
        sum = cconj_mul_add(sum, load_number(a->left, item, left_column, SPINOR, 3 * left_spin + colour),
                            load_number(a->right, item, right_column, SPINOR, 3 * right_spin + colour));
    return sum;
}

/* A Gamma has one entry in each row, so each spin meets only its partner. */
INLINE void bilinears_item(const struct bilinear_args *a, struct work work)
{
    for (int n = work.first_slot; n < work.end_slot; n++) {
        cplx sum = cplx_zero();
        NO_UNROLL
        for (int spin = 0; spin < 4; spin++) {
            const int partner = product_partner(n, spin), sink_turns = product_turns(n, spin);
            NO_UNROLL
            for (int column = 0; column < a->columns; column++) {
                const int left_column = a->is_meson ? product_partner(n, column) : column;
                const int gamma5_turns = (spin < 2) == (left_column < 2) ? 0 : 2; /* of both together */
                const int turns = sink_turns + (a->is_meson ? product_turns(n, column) + gamma5_turns : 0);
                sum =
                    add_turned(sum, colour_product(a, work.item, left_column, spin, column, partner), turns);
            }
        }
        for (int lane = 0; lane < LANES; lane++)
            store_dcomplex(a->out.values + (size_t)a->out.site[work.item * LANES + lane] * a->out.channels +
                               n,
                           dcomplex_of(LANE(sum.re, lane), LANE(sum.im, lane)));
    }
}

KERNEL(put_pieces, put_pieces_item, struct piece_args, 0)
KERNEL(bilinears, bilinears_item, struct bilinear_args, 0)
KERNEL_TABLE(noise_kernels) = {.put_pieces = ENTRY(put_pieces), .bilinears = ENTRY(bilinears)};
