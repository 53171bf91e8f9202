/* A caller's arrays: a record of real numbers for each site. */
#ifndef LIB_FIELDS_PLAIN_H
#define LIB_FIELDS_PLAIN_H

#include "lib/base/geometry.h"

/* Within a parity x runs fastest too. The last two hold half of the sites. */
enum site_order { LEXICOGRAPHIC, EVEN_THEN_ODD, EVEN_ONLY, ODD_ONLY };

struct plain_layout {
    enum site_order order;
    bool single, on_gpu;
    int volume, numbers; /* sites of the rank, and reals in a record */
    size_t stride;       /* bytes from one site's record to the next */
};

/* For each direction an array, with a link for each site. */
struct link_arrays {
    void *of_direction[4]; /* at the first site of the rank's box */
    struct plain_layout layout;
    int extent[4]; /* by which sites are numbered: the box's, or more if the arrays have margins */
};

static inline size_t plain_record_bytes(const struct plain_layout *layout)
{
    return (size_t)layout->numbers * (layout->single ? sizeof(float) : sizeof(double));
}

/* The bytes from the first record to the end of the last. */
static inline size_t plain_span(const struct plain_layout *layout)
{
    const bool has_one_parity = layout->order == EVEN_ONLY || layout->order == ODD_ONLY;
    const int records = has_one_parity ? layout->volume / 2 : layout->volume;
    return layout->stride * (size_t)(records - 1) + plain_record_bytes(layout);
}

static inline bool plain_holds(const struct plain_layout *layout, int parity)
{
    return layout->order != (parity == EVEN ? ODD_ONLY : EVEN_ONLY);
}

/* Extents are even, so of the sites 2 n and 2 n + 1 one is the nth even site, and the other the nth odd. */
INLINE char *plain_record(const struct plain_layout *layout, void *array, int site, int parity)
{
    const int first = layout->order == EVEN_THEN_ODD ? parity * (layout->volume / 2) : 0;
    const int record = layout->order == LEXICOGRAPHIC ? site : first + site / 2;
    return (char *)array + layout->stride * (size_t)record;
}

INLINE double plain_get(const struct plain_layout *layout, const char *record, int n)
{
    return layout->single ? ((const float *)record)[n] : ((const double *)record)[n];
}

INLINE void plain_set(const struct plain_layout *layout, char *record, int n, double value)
{
    if (layout->single)
        ((float *)record)[n] = (float)value;
    else
        ((double *)record)[n] = value;
}

#endif
