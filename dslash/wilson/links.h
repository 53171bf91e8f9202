/* For kernel files: the links of the hop.
 *
 * A site stores all eight, as the columns of a field, with every factor in them and the backward ones already
 * adjoint. Two rows suffice for f U with U in SU(3) and f = +-size: the third is conj(row 0 x row 1) / f, and
 * the sign of f is kept in the lowest bit of the first word. A zero link passes as well. */
#ifndef DSLASH_WILSON_LINKS_H
#define DSLASH_WILSON_LINKS_H

#include "dslash/wilson/link_format.h"
#include "lib/base/geometry.h"
#include "lib/device/storage.h"

#define TWO_ROW_WORDS (STORAGE_BITS == 16 ? TWO_ROWS : 2 * TWO_ROWS) /* the unit follows from the size */
#define SIGN_SHIFT (8 * (int)sizeof(scalar) - 1)

#if STORAGE_BITS == 16
/* The size f is so many steps. With pairs, a unit row times a projected spinor then fits 32 bits, as
 * sqrt(6) 32768 LINK_STEPS < 2^31. */
#define LINK_STEPS (HAS_PAIRS ? 26000.0F : STEPS)
#endif

/* Entry i of conj(row 0 x row 1). */
INLINE cplx cross_product_conjugate(const cplx *u, int i)
{
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    const cplx product = cmul_sub(cmul(u[j], u[3 + k]), u[k], u[3 + j]);
    return cplx_of(product.re, -product.im);
}

/* The lowest bit is set where f is negative. */
INLINE bits link_sign(const cplx *u)
{
    cplx overlap = cplx_zero();
    UNROLL
    for (int i = 0; i < 3; i++)
        overlap = cconj_mul_add(overlap, cross_product_conjugate(u, i), u[6 + i]);
    return bits_of(overlap.re) >> SIGN_SHIFT;
}

/* row 2 = conj(row 0 x row 1) / f. The lowest bit of `sign` is that of f. */
INLINE void add_third_row(cplx *u, bits sign, scalar inverse_size)
{
    const real factor = real_with_bits(bits_of(splat(inverse_size)) ^ sign << SIGN_SHIFT);
    UNROLL
    for (int i = 0; i < 3; i++)
        u[6 + i] = cscale(factor, cross_product_conjugate(u, i));
}

INLINE void load_link(cplx *u, const struct link_field *links, int item, int direction, int mu)
{
    if (!links->two_rows) {
        load_record(u, LINK, links->view, item, direction);
        return;
    }
    real words[TWO_ROW_WORDS];
    load_words(words, links->view, item, direction, TWO_ROW_WORDS);
    UNROLL
    for (int i = 0; i < TWO_ROWS; i++) {
#if STORAGE_BITS == 16
        u[i] = cscale(splat((scalar)links->size[mu] * (1 / (65536 * LINK_STEPS))),
                      HAS_PAIRS ? unpack_pair(words[i]) : unpack_word(words[i]));
#else
        u[i] = cplx_of(words[2 * i], words[2 * i + 1]);
#endif
    }
    add_third_row(u, bits_of(words[0]), (scalar)links->inverse_size[mu]);
}

INLINE void store_link(const struct link_field *links, int item, int direction, const cplx *u)
{
    if (!links->two_rows) {
        store_record(links->view, item, direction, u, LINK, false);
        return;
    }
    real words[TWO_ROW_WORDS];
    UNROLL
    for (int i = 0; i < TWO_ROWS; i++) {
#if STORAGE_BITS == 16
        const real steps = splat(LINK_STEPS * (scalar)links->inverse_size[axis_of(direction)]);
        words[i] = HAS_PAIRS ? pack_pair(u[i], steps) : pack_word(u[i], steps);
#else
        words[2 * i] = u[i].re;
        words[2 * i + 1] = u[i].im;
#endif
    }
    words[0] = real_with_bits((bits_of(words[0]) & ~(scalar_bits)1) | link_sign(u));
    store_words(links->view, item, direction, TWO_ROW_WORDS, words, false);
}

#endif
