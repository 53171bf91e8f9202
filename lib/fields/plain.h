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

/* From the first record to the end of the last. */
static inline size_t plain_span(const struct plain_layout *layout)
{
    return layout->stride * (size_t)(layout->volume / (layout->order >= EVEN_ONLY ? 2 : 1) - 1) +
           plain_record_bytes(layout);
}

static inline bool plain_holds(const struct plain_layout *layout, int parity)
{
    return layout->order != (parity == EVEN ? ODD_ONLY : EVEN_ONLY);
}

INLINE char *plain_record(const struct plain_layout *layout, void *array, int site, int parity)
{
    const int first = layout->order == EVEN_THEN_ODD ? parity * (layout->volume / 2) : 0;
    return (char *)array +
           layout->stride * (size_t)(layout->order == LEXICOGRAPHIC ? site : first + site / 2);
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
