/* For kernel files with HAS_PAIRS (lib/device/storage.h): complex numbers as pairs of 16-bit integers. One
 * instruction forms the real or the imaginary part of a product, exactly and in 32 bits. */
#ifndef LIB_DEVICE_PAIRS_H
#define LIB_DEVICE_PAIRS_H

#include "lib/device/storage.h"

typedef int16_t pairs __attribute__((vector_size(4 * TARGET_LANES)));

#if defined(INTRINSIC) && TARGET_LANES == 16
typedef __m512i x86_integers;
#elif defined(INTRINSIC)
typedef __m256i x86_integers;
#endif

/* The word of another record than a spinor, such as a ghost's. Its upper half is rounded. */
INLINE real pair_of_word(real word)
{
    return real_with_bits(((bits_of(word) + 0x8000U) & 0xffff0000U) | (bits_of(word) & 0xffffU));
}

/* The size of one step of a stored spinor's pairs. */
INLINE real step_size(const real *words)
{
    return words[SPINOR] * 65536;
}

/* (im, re) */
INLINE pairs pair_swapped(pairs z)
{
#if defined(INTRINSIC) && TARGET_LANES == 8
    const int32s order = {0x01000302, 0x05040706, 0x09080b0a, 0x0d0c0f0e,
                          0x01000302, 0x05040706, 0x09080b0a, 0x0d0c0f0e};
    return (pairs)_mm256_shuffle_epi8((x86_integers)z, (x86_integers)order);
#else
    return (pairs)((bits)z << 16 | (bits)z >> 16);
#endif
}

/* a + conj(b), or a - conj(b) */
INLINE pairs pair_add_conjugate(pairs a, pairs b, bool subtracts)
{
#if defined(INTRINSIC) && TARGET_LANES == 16
    const __mmask32 imaginary_parts = 0x55555555;
    const x86_integers x = (x86_integers)a, y = (x86_integers)b;
    return (pairs)(subtracts ? _mm512_mask_add_epi16(_mm512_sub_epi16(x, y), imaginary_parts, x, y)
                             : _mm512_mask_sub_epi16(_mm512_add_epi16(x, y), imaginary_parts, x, y));
#else
    const pairs signs = (pairs)((bits){0} + 0x0001ffffU);
#ifdef INTRINSIC
    const pairs conjugate = (pairs)_mm256_sign_epi16((x86_integers)b, (x86_integers)signs);
#else
    const pairs conjugate = b * signs;
#endif
    return subtracts ? a - conjugate : a + conjugate;
#endif
}

INLINE pairs pair_conjugate(pairs z)
{
    return pair_add_conjugate((pairs){0}, z, false);
}

/* a + i^turns b, for a constant number of quarter turns. i b is -conj(swapped b). */
INLINE pairs pair_add_turned(pairs a, pairs b, int turns)
{
    if (turns & 1)
        return pair_add_conjugate(a, pair_swapped(b), (turns & 3) == 1);
    return turns & 2 ? a - b : a + b;
}

/* a.re b.re + a.im b.im */
INLINE int32s pair_dot(pairs a, pairs b)
{
#ifdef INTRINSIC
    return (int32s)INTRINSIC(madd_epi16)((x86_integers)a, (x86_integers)b);
#else
    const int32s a_im = (int32s)((bits)a << 16) >> 16, b_im = (int32s)((bits)b << 16) >> 16;
    return ((int32s)a >> 16) * ((int32s)b >> 16) + a_im * b_im;
#endif
}

/* sum + that */
INLINE int32s pair_dot_add(int32s sum, pairs a, pairs b)
{
#if defined(INTRINSIC) && TARGET_LANES == 16
    return (int32s)_mm512_dpwssd_epi32((x86_integers)sum, (x86_integers)a, (x86_integers)b);
#else
    return sum + pair_dot(a, b);
#endif
}

#endif
