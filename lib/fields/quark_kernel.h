/* For kernel files: kernels that serve the fields of every action. A body is
 * `void body(const struct X_args *, struct work, int record)`, and is compiled with each record as a
 * constant.
 *
 *   QUARK_KERNEL(entry, body, struct X_args, number of sums)   makes the entry points;
 *   QUARK_ENTRIES(entry)                                       fills a `struct kernel entry[QUARK_KINDS]`.
 *
 * Colour vectors have no 16-bit storage: see dslash/staggered/staggered.h. */
#ifndef LIB_FIELDS_QUARK_KERNEL_H
#define LIB_FIELDS_QUARK_KERNEL_H
#include "lib/device/kernel.h"

#define KERNEL_FOR_RECORD(entry, body, type, sums, record)    \
    INLINE void entry##_body(const type *a, struct work work) \
    {                                                         \
        body(a, work, record);                                \
    }                                                         \
    KERNEL(entry, entry##_body, type, sums)

#if STORAGE_BITS == 16
#define QUARK_KERNEL(entry, body, type, sums) KERNEL_FOR_RECORD(entry, body, type, sums, SPINOR)
#define QUARK_ENTRIES(entry) \
    {                        \
        ENTRY(entry),        \
        {                    \
            NULL, 0          \
        }                    \
    }
#else
#define QUARK_KERNEL(entry, body, type, sums)          \
    KERNEL_FOR_RECORD(entry, body, type, sums, SPINOR) \
    KERNEL_FOR_RECORD(entry##_colours, body, type, sums, COLOUR_VECTOR)
#define QUARK_ENTRIES(entry)                 \
    {                                        \
        ENTRY(entry), ENTRY(entry##_colours) \
    }
#endif

#endif
