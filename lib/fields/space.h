/* What kind of vector a field is: on which sites it lives, and how many numbers each has. */
#ifndef LIB_FIELDS_SPACE_H
#define LIB_FIELDS_SPACE_H

#include "lib/device/record_sizes.h"
#include "lib/fields/layout.h"

/* A parity serves as its own sites. */
enum sites { EVEN_SITES = EVEN, ODD_SITES = ODD, ALL_SITES };

struct space {
    const struct layout *layout;
    int record; /* complex numbers that a kernel holds at once, as in lib/device/record_sizes.h */
    /* Records of a site: 1, the slices of a fifth dimension, or the spinors of a coarse site. Record r of the
     * layout's item n is the field's item n site_records + r. Where the layout has one lane and the device
     * more, as on a coarse level, they fill those lanes too. */
    int site_records;
    enum sites sites;
};

static inline struct space spinor_space(const struct layout *layout)
{
    return (struct space){.layout = layout, .record = SPINOR, .site_records = 1, .sites = ALL_SITES};
}

static inline struct space colour_vector_space(const struct layout *layout)
{
    return (struct space){.layout = layout, .record = COLOUR_VECTOR, .site_records = 1, .sites = ALL_SITES};
}

static inline enum quark_kind quark_kind_of(const struct space *space)
{
    return space->record == COLOUR_VECTOR ? OF_COLOUR_VECTORS : OF_SPINORS;
}

/* The complex numbers of a site. */
static inline int site_numbers(const struct space *space)
{
    return space->record * space->site_records;
}

/* The same space on other sites. */
static inline struct space space_on(struct space space, enum sites sites)
{
    space.sites = sites;
    return space;
}

static inline bool space_holds(const struct space *space, int parity)
{
    return space->sites == ALL_SITES || (int)space->sites == parity;
}

#define FOR_EACH_PARITY(parity, space)                                                                       \
    for (int(parity) = space_holds(space, EVEN) ? EVEN : ODD; (parity) <= ODD && space_holds(space, parity); \
         (parity)++)

#endif
