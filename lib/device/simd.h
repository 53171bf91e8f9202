/* For kernel files: the type `real`, a register of sites on a CPU and one number on a GPU. All of the
 * project's vector intrinsics are here, and in pairs.h. The build defines TARGET_LANES and STORAGE_BITS. */
#ifndef LIB_DEVICE_SIMD_H
#define LIB_DEVICE_SIMD_H

#include "lib/base/portable.h"

#include <math.h>
#include <string.h>

#if STORAGE_BITS == 64
typedef double scalar;
typedef uint64_t scalar_bits;
#else
typedef float scalar;
typedef uint32_t scalar_bits;
#endif

/* A vector of single-precision sites is held in two registers, or slices, of doubles. */
#define DOUBLE_SLICES (TARGET_LANES > 1 ? 2 : 1)
#define LANES (STORAGE_BITS == 64 ? TARGET_LANES / DOUBLE_SLICES : TARGET_LANES)

#if TARGET_LANES > 1
typedef scalar real __attribute__((vector_size(4 * TARGET_LANES)));
typedef scalar_bits bits __attribute__((vector_size(4 * TARGET_LANES)));
typedef int32_t int32s __attribute__((vector_size(4 * TARGET_LANES)));
typedef double wide __attribute__((vector_size(8 * LANES))); /* the lanes of a `real`, as doubles */
#define LANE(vector, lane) ((vector)[lane])
#define CONVERT(vector, type) __builtin_convertvector(vector, type)
#else
typedef scalar real;
typedef scalar_bits bits;
typedef int32_t int32s;
typedef double wide;
#define LANE(vector, lane) (vector)
#define CONVERT(vector, type) ((type)(vector))
#endif

/* INTRINSIC(name) is the x86 intrinsic of a register's width. */
#if TARGET_LANES == 16 && defined(__AVX512F__)
#include <immintrin.h>
#define INTRINSIC(name) _mm512_##name
typedef __m512 x86_floats;
#elif TARGET_LANES == 8 && defined(__AVX2__)
#include <immintrin.h>
#define INTRINSIC(name) _mm256_##name
typedef __m256 x86_floats;
#elif TARGET_LANES == 4 && defined(__aarch64__)
#include <arm_neon.h>
#define NEON
#endif

/* `value` in every lane. Subtracting zero keeps the sign of a zero, where adding it would not. */
INLINE real splat(scalar value)
{
#if TARGET_LANES > 1
    return value - (real){0};
#else
    return value;
#endif
}

INLINE bits bits_of(real value)
{
    bits pattern;
    memcpy(&pattern, &value, sizeof pattern);
    return pattern;
}

INLINE real real_with_bits(bits pattern)
{
    real value;
    memcpy(&value, &pattern, sizeof value);
    return value;
}

/* All ones in the lanes where a > b. */
INLINE bits where_greater(real a, real b)
{
#if TARGET_LANES > 1
    return (bits)(a > b);
#else
    return -(bits)(a > b);
#endif
}

/* a in the lanes where the mask is set, and b in the others */
INLINE real choose(bits mask, real a, real b)
{
#if TARGET_LANES > 1
    return (real)((mask & (bits)a) | (~mask & (bits)b));
#else
    return mask ? a : b;
#endif
}

INLINE bool in_any_lane(bits mask)
{
    scalar_bits any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= LANE(mask, lane);
    return any != 0;
}

INLINE real square_root(real value)
{
#if defined(INTRINSIC) && STORAGE_BITS == 64
    return INTRINSIC(sqrt_pd)(value);
#else
    for (int lane = 0; lane < LANES; lane++)
        LANE(value, lane) = (scalar)sqrt((double)LANE(value, lane));
    return value;
#endif
}

/* The 32-bit words of `value` in the given order. A double is two words. */
INLINE real permute(real value, const int32_t *order)
{
#if TARGET_LANES == 1
    (void)order;
    return value;
#else
    int32s from;
    memcpy(&from, order, sizeof from);
#if defined(INTRINSIC) && TARGET_LANES == 16
    return (real)_mm512_permutexvar_ps((__m512i)from, (__m512)value);
#elif defined(INTRINSIC)
    return (real)_mm256_permutevar8x32_ps((__m256)value, (__m256i)from);
#elif defined(NEON) /* it permutes bytes: word w is the bytes 4 w to 4 w + 3 */
    return (real)vqtbl1q_u8((uint8x16_t)value, (uint8x16_t)(from * 0x04040404 + 0x03020100));
#else
    int32s words = {0};
    for (int i = 0; i < TARGET_LANES; i++)
        words[i] = ((int32s)value)[from[i]];
    return (real)words;
#endif
#endif
}

/* Hides where an address comes from. Else the compiler keeps on the stack what it once loaded or derived from
 * it. */
INLINE const void *untraced(const void *address)
{
#if TARGET_LANES > 1
    __asm__ volatile("" : "+r"(address));
#endif
    return address;
}

/* AVX2 has 16 vector registers, and the other vector targets 32. */
#define FEW_REGISTERS (TARGET_LANES == 8)

#if FEW_REGISTERS
/* Else the compiler reads the value from memory in each instruction that uses it. */
INLINE real in_register(real value)
{
    __asm__("" : "+x"(value));
    return value;
}
#endif

#if TARGET_LANES > 1
enum cache { FIRST_CACHE, SECOND_CACHE };

INLINE void prefetch(const void *line, enum cache cache)
{
    if (cache == FIRST_CACHE)
        __builtin_prefetch(line, 0, 3);
    else
        __builtin_prefetch(line, 0, 2);
}
#endif

/* A store that passes the caches by and spares the read of the old contents. */
INLINE void store_streaming(real *to, real value)
{
#ifdef INTRINSIC
    INTRINSIC(stream_ps)((float *)to, (x86_floats)value);
#else
    *to = value;
#endif
}

#if STORAGE_BITS == 16
/* The upper half of `upper`, whose lower half is zero, with the lower half of `lower`. */
INLINE real joined_halves(bits upper, bits lower)
{
#if defined(INTRINSIC) && TARGET_LANES == 8
    return (real)_mm256_blend_epi16((__m256i)upper, (__m256i)lower, 0x55);
#else
    return real_with_bits(upper | (lower & 0xffffU));
#endif
}

/* max(bound, |value|) */
INLINE real larger_magnitude(real bound, real value)
{
#if TARGET_LANES == 1
    return fabsf(value) > bound ? fabsf(value) : bound;
#elif defined(INTRINSIC) && defined(__AVX512DQ__) && TARGET_LANES == 16
    enum { LARGER_MAGNITUDE = 3, WITHOUT_SIGN = 8 };
    return _mm512_range_ps(bound, value, LARGER_MAGNITUDE | WITHOUT_SIGN);
#else
    const real magnitude = (real)((bits)value & 0x7fffffffU);
#ifdef INTRINSIC
    return INTRINSIC(max_ps)(bound, magnitude);
#elif defined(NEON)
    return vmaxq_f32(bound, magnitude);
#else
    return choose(where_greater(magnitude, bound), magnitude, bound);
#endif
#endif
}
#endif

#endif
