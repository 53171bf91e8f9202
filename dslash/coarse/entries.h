/* For kernel files: single entries of a coarse field, which has single precision whatever the file's. */
#ifndef DSLASH_COARSE_ENTRIES_H
#define DSLASH_COARSE_ENTRIES_H

#include "lib/device/storage.h"

/* Of a coarse spinor. */
enum { WORDS = 2 * SPINOR };

struct entry {
    scalar re, im;
};

/* The real part of a site's entry. The imaginary part lies LANES further on. */
INLINE scalar *entry_at(struct view f, int spinors, int site, int row, int column)
{
    return word_at(f, site * spinors + row / SPINOR, column, WORDS, 2 * (row % SPINOR));
}

INLINE struct entry load_entry(const scalar *at)
{
#ifdef GPU_LAYOUT
    const word_pair pair = *(const word_pair *)at;
    const struct entry entry = {pair.x, pair.y};
#else
    const struct entry entry = {at[0], at[LANES]};
#endif
    return entry;
}

INLINE void store_entry(scalar *at, scalar re, scalar im)
{
#ifdef GPU_LAYOUT
    word_pair pair;
    pair.x = re;
    pair.y = im;
    *(word_pair *)at = pair;
#else
    at[0] = re;
    at[LANES] = im;
#endif
}

#endif
