/* For kernel files: loads and stores that hide precision and layout.
 *
 * A record holds n complex numbers of one item and column in words, each word a `real`.
 *   CPU order: item, column, word, lane.
 *   GPU order: column, 16-byte chunk of words, item. Words left over form an 8-byte and a 4-byte plane.
 * In double and single precision a word is a real or an imaginary part. In 16-bit storage it is a whole
 * complex number, and one more word holds the record's unit. */
#ifndef LIB_DEVICE_STORAGE_H
#define LIB_DEVICE_STORAGE_H

#include "lib/device/complex.h"
#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"

/* The words of a record of n complex numbers. */
#define WORDS_OF(n) (STORAGE_BITS == 16 ? (n) + 1 : 2 * (n))

enum { MAX_WORDS = 2 * MAX_RECORD, CACHE_LINE = 64 };

#ifdef GPU_LAYOUT
#define CHUNK_WORDS (16 / (int)sizeof(scalar))

/* A GPU moves each of CUDA's vector types in one instruction. */
#if STORAGE_BITS == 64
typedef double2 chunk, word_pair;
#else
typedef float4 chunk;
typedef float2 word_pair;
#endif

typedef union {
    chunk as_chunk;
    word_pair as_pair;
    scalar word[CHUNK_WORDS];
} word_group;

/* The words from `word` on begin here, for all items. */
INLINE scalar *plane_of(struct view f, int column, int words, int word)
{
    return (scalar *)f.data + (size_t)(column * words + word) * (size_t)f.items;
}

INLINE void load_words(real *to, struct view f, int item, int column, int words)
{
    const int whole = words - words % CHUNK_WORDS;
    UNROLL
    for (int w = 0; w < whole; w += CHUNK_WORDS) {
        word_group loaded;
        loaded.as_chunk = ((const chunk *)plane_of(f, column, words, w))[item];
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++)
            to[w + i] = loaded.word[i];
    }
    if (words - whole >= 2) {
        word_group loaded;
        loaded.as_pair = ((const word_pair *)plane_of(f, column, words, whole))[item];
        to[whole] = loaded.word[0];
        to[whole + 1] = loaded.word[1];
    }
    if (words & 1)
        to[words - 1] = plane_of(f, column, words, words - 1)[item];
}

INLINE void store_words(struct view f, int item, int column, int words, const real *from, bool streaming)
{
    (void)streaming;
    const int whole = words - words % CHUNK_WORDS;
    UNROLL
    for (int w = 0; w < whole; w += CHUNK_WORDS) {
        word_group stored;
        UNROLL
        for (int i = 0; i < CHUNK_WORDS; i++)
            stored.word[i] = from[w + i];
        ((chunk *)plane_of(f, column, words, w))[item] = stored.as_chunk;
    }
    if (words - whole >= 2) {
        word_group stored;
        stored.word[0] = from[whole];
        stored.word[1] = from[whole + 1];
        ((word_pair *)plane_of(f, column, words, whole))[item] = stored.as_pair;
    }
    if (words & 1)
        plane_of(f, column, words, words - 1)[item] = from[words - 1];
}

/* One number of a record. A place is an item times the lanes, plus a lane. The word's plane has `width`
 * words of each item, and begins with a multiple of that. */
INLINE scalar *word_at(struct view f, int place, int column, int words, int word)
{
    const int whole = words - words % CHUNK_WORDS, paired = words & ~1;
    const int leftover_width = word < paired ? 2 : 1;
    const int width = word < whole ? CHUNK_WORDS : leftover_width;
    const int first_word = word & -width, within_plane = word & (width - 1);
    return plane_of(f, column, words, first_word) + (size_t)place * width + within_plane;
}

#else
INLINE real *record_of(struct view f, int item, int column, int words)
{
    return (real *)f.data + ((size_t)item * f.columns + column) * words;
}

INLINE void load_words(real *to, struct view f, int item, int column, int words)
{
    const real *from = record_of(f, item, column, words);
    UNROLL
    for (int w = 0; w < words; w++)
        to[w] = from[w];
}

INLINE void store_words(struct view f, int item, int column, int words, const real *from, bool streaming)
{
    real *to = record_of(f, item, column, words);
    if (streaming) {
        UNROLL
        for (int w = 0; w < words; w++)
            store_streaming(to + w, from[w]);
    } else {
        UNROLL
        for (int w = 0; w < words; w++)
            to[w] = from[w];
    }
}

INLINE scalar *word_at(struct view f, int place, int column, int words, int word)
{
    return (scalar *)(record_of(f, (int)((unsigned)place / LANES), column, words) + word) +
           (unsigned)place % LANES;
}
#endif

/* The column of `f` that serves `column`: a field of one column serves all. */
INLINE int serving(struct view f, int column)
{
    return f.columns > 1 ? column : 0;
}

/* Does nothing where there are no lanes. */
INLINE void prefetch_record(struct view f, int item, int column, int words)
{
#if TARGET_LANES > 1
    const char *record = (const char *)record_of(f, item, column, words);
    UNROLL
    for (int at = 0; at < words * (int)sizeof(real); at += CACHE_LINE)
        prefetch(record + at, FIRST_CACHE);
#else
    (void)f, (void)item, (void)column, (void)words;
#endif
}

/* For kernels that stream through whole fields: the record that lies a little further on. */
INLINE void prefetch_ahead(struct view f, int item, int column, int words)
{
    const int records_ahead = words > WORDS_OF(COLOUR_VECTOR) ? 2 : 8;
    prefetch_record(f, item, column + records_ahead, words);
}

/* Records in the precision of the arithmetic: single, where the storage is 16-bit. */
INLINE void load_unpacked(cplx *to, int n, struct view f, int item, int column)
{
    real words[MAX_WORDS];
    load_words(words, f, item, column, 2 * n);
    UNROLL
    for (int i = 0; i < n; i++)
        to[i] = cplx_of(words[2 * i], words[2 * i + 1]);
}

INLINE void store_unpacked(struct view f, int item, int column, const cplx *from, int n, bool streaming)
{
    real words[MAX_WORDS];
    UNROLL
    for (int i = 0; i < n; i++) {
        words[2 * i] = from[i].re;
        words[2 * i + 1] = from[i].im;
    }
    store_words(f, item, column, 2 * n, words, streaming);
}

#if STORAGE_BITS == 16
/* A word is the integer 65536 h + l, with h and l signed. The real part is the whole word and the imaginary
 * part 65536 l, so unpacking takes one shift and never crosses lanes; h is rounded with l already in place,
 * so both parts are good to half a step. STEPS leaves h room for that. */
#define STEPS 32766.0F
#define UNIT_OF_LARGEST (1 / (65536 * STEPS))

INLINE cplx unpack_word(real word)
{
    return cplx_of(CONVERT((int32s)bits_of(word), real), CONVERT((int32s)(bits_of(word) << 16), real));
}

/* `steps` is STEPS over the record's largest magnitude. */
INLINE real pack_word(cplx z, real steps)
{
    const real rounder = splat(0x1.8p23F); /* adding it leaves the nearest integer in the low bits */
    const real low = z.im * steps + rounder;
    const real high = (z.re * steps - (low - rounder) * 0x1p-16F) + rounder;
    return real_with_bits((bits_of(high) << 16) + (bits_of(low) - bits_of(rounder)));
}

/* Where the hop may multiply in 16-bit integers (lib/device/pairs.h), a spinor's word is a pair of them: the
 * real part in its upper half, and the imaginary part in its lower. The sum of two such spinors must fit 16
 * bits. */
#define HAS_PAIRS (TARGET_LANES >= 8)
#define PAIR_STEPS 16383.0F

INLINE cplx unpack_pair(real word)
{
    return cplx_of(CONVERT((int32s)(bits_of(word) & 0xffff0000U), real),
                   CONVERT((int32s)(bits_of(word) << 16), real));
}

INLINE real pack_pair(cplx z, real steps)
{
    const real rounder = splat(0x1.8p23F);
    return joined_halves(bits_of(z.re * steps + rounder) << 16, bits_of(z.im * steps + rounder));
}
#endif

/* A record's numbers, as multiples of the unit that it returns, which is 1 except in 16-bit storage. */
INLINE real unpack_in_units(cplx *to, int n, const real *words)
{
#if STORAGE_BITS == 16
    UNROLL
    for (int i = 0; i < n; i++)
        to[i] = HAS_PAIRS && n == SPINOR ? unpack_pair(words[i]) : unpack_word(words[i]);
    return words[n];
#else
    UNROLL
    for (int i = 0; i < n; i++)
        to[i] = cplx_of(words[2 * i], words[2 * i + 1]);
    return splat(1);
#endif
}

/* One number of a spinor, or of another record of its length. */
INLINE cplx spinor_number(const real *words, int i)
{
#if STORAGE_BITS == 16
    return cscale(words[SPINOR], HAS_PAIRS ? unpack_pair(words[i]) : unpack_word(words[i]));
#else
    return cplx_of(words[2 * i], words[2 * i + 1]);
#endif
}

INLINE real load_in_units(cplx *to, int n, struct view f, int item, int column)
{
    real words[MAX_WORDS];
    load_words(words, f, item, column, WORDS_OF(n));
    return unpack_in_units(to, n, words);
}

INLINE void load_record(cplx *to, int n, struct view f, int item, int column)
{
    const real unit = load_in_units(to, n, f, item, column);
    UNROLL
    for (int i = 0; i < n; i++)
        to[i] = cscale(unit, to[i]);
}

/* sum += coefficient times a record of n of a field that is being streamed through */
INLINE void add_multiple(cplx *sum, int n, cplx coefficient, struct view f, int item, int column)
{
    cplx v[SPINOR];
    prefetch_ahead(f, item, column, WORDS_OF(n));
    const cplx factor = cscale(load_in_units(v, n, f, item, column), coefficient);
    UNROLL
    for (int i = 0; i < n; i++)
        sum[i] = cmul_add(sum[i], factor, v[i]);
}

#if STORAGE_BITS == 16
/* Of all real and imaginary parts. The floor guards a zero record and keeps the unit a normal number. Four
 * chains of maxima overlap. */
INLINE real largest_part(const cplx *v, int n)
{
    real most[4] = {splat(0x1p-90F), splat(0), splat(0), splat(0)};
    const int chains = TARGET_LANES > 1 ? 4 : 2;
    UNROLL
    for (int i = 0; i < n; i++) {
        most[2 * i % chains] = larger_magnitude(most[2 * i % chains], v[i].re);
        most[2 * i % chains + 1] = larger_magnitude(most[2 * i % chains + 1], v[i].im);
    }
    const real largest = larger_magnitude(most[0], most[1]);
    return chains == 4 ? larger_magnitude(largest, larger_magnitude(most[2], most[3])) : largest;
}

INLINE void pack_record(real *words, const cplx *from, int n, real largest)
{
    const bool is_paired = HAS_PAIRS && n == SPINOR;
    const real steps = (is_paired ? PAIR_STEPS : STEPS) / largest;
    UNROLL
    for (int i = 0; i < n; i++)
        words[i] = is_paired ? pack_pair(from[i], steps) : pack_word(from[i], steps);
    words[n] = largest * (is_paired ? 1 / (65536 * PAIR_STEPS) : UNIT_OF_LARGEST);
}
#endif

INLINE void store_record(struct view f, int item, int column, const cplx *from, int n, bool streaming)
{
#if STORAGE_BITS == 16
    real words[MAX_WORDS];
    pack_record(words, from, n, largest_part(from, n));
    store_words(f, item, column, n + 1, words, streaming);
#else
    store_unpacked(f, item, column, from, n, streaming);
#endif
}

/* ---- Double precision, whatever this file's precision ---- */

/* A number of an array that is aligned to 16 bytes. A GPU moves it in one instruction. */
INLINE dcomplex load_dcomplex(const dcomplex *from)
{
#ifdef GPU_LAYOUT
    const double2 pair = *(const double2 *)from;
    return dcomplex_of(pair.x, pair.y);
#else
    return *from;
#endif
}

INLINE void store_dcomplex(dcomplex *to, dcomplex z)
{
#ifdef GPU_LAYOUT
    double2 pair;
    pair.x = z.re;
    pair.y = z.im;
    *(double2 *)to = pair;
#else
    *to = z;
#endif
}

/* These two work on number i of a double-precision record of n, in all lanes of an item of this file's
 * precision:
 *   number_from_double   returns factor times it, rounded to this file's arithmetic;
 *   add_to_double        adds factor times z to it. */
#ifdef GPU_LAYOUT
INLINE dcomplex *double_number(struct view f, int item, int column, int n, int i)
{
    return (dcomplex *)f.data + ((size_t)(column * n + i) * (size_t)f.items + item);
}

INLINE cplx number_from_double(double factor, struct view f, int item, int column, int n, int i)
{
    return cplx_splat(dscale(factor, load_dcomplex(double_number(f, item, column, n, i))));
}

INLINE void add_to_double(struct view f, int item, int column, int n, int i, double factor, cplx z)
{
    dcomplex *total = double_number(f, item, column, n, i);
    store_dcomplex(total, dadd(load_dcomplex(total), dscale(factor, dcomplex_of(z.re, z.im))));
}

#else
/* The slices of a double-precision field that cover one item of this file's precision. */
#define SLICES (STORAGE_BITS == 64 ? 1 : DOUBLE_SLICES)

#if TARGET_LANES > 1
typedef double double_slice __attribute__((vector_size(4 * TARGET_LANES), may_alias));
#else
typedef double double_slice;
#endif

INLINE double_slice *double_word(struct view f, int item, int column, int words, int word)
{
    return (double_slice *)f.data + (((size_t)item * f.columns + column) * words + word);
}

INLINE void load_wide(wide *to, struct view f, int item, int column, int words, int word)
{
    UNROLL
    for (int slice = 0; slice < SLICES; slice++)
        ((double_slice *)to)[slice] = *double_word(f, SLICES * item + slice, column, words, word);
}

INLINE cplx number_from_double(double factor, struct view f, int item, int column, int n, int i)
{
    wide re, im;
    load_wide(&re, f, item, column, 2 * n, 2 * i);
    load_wide(&im, f, item, column, 2 * n, 2 * i + 1);
    return cplx_of(CONVERT(factor * re, real), CONVERT(factor * im, real));
}

INLINE void add_to_word(struct view f, int item, int column, int words, int word, double factor, real term)
{
    const wide widened = CONVERT(term, wide);
    UNROLL
    for (int slice = 0; slice < SLICES; slice++)
        *double_word(f, SLICES * item + slice, column, words, word) +=
            factor * ((const double_slice *)&widened)[slice];
}

INLINE void add_to_double(struct view f, int item, int column, int n, int i, double factor, cplx z)
{
    add_to_word(f, item, column, 2 * n, 2 * i, factor, z.re);
    add_to_word(f, item, column, 2 * n, 2 * i + 1, factor, z.im);
}
#endif

INLINE void load_from_double(cplx *to, int n, double factor, struct view f, int item, int column)
{
    UNROLL
    for (int i = 0; i < n; i++)
        to[i] = number_from_double(factor, f, item, column, n, i);
}

#if STORAGE_BITS == 64
/* Number i of a record of n. */
INLINE cplx load_number(struct view f, int item, int column, int n, int i)
{
#ifdef GPU_LAYOUT
    return cplx_splat(load_dcomplex(double_number(f, item, column, n, i)));
#else
    return *(const cplx *)word_at(f, item * LANES, column, 2 * n, 2 * i);
#endif
}
#endif

#endif
