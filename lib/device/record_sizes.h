/* Complex numbers in the records that fields hold. */
#ifndef LIB_DEVICE_RECORD_SIZES_H
#define LIB_DEVICE_RECORD_SIZES_H

enum {
    SPINOR = 12,       /* [spin][colour] */
    COLOUR_VECTOR = 3, /* a staggered quark */
    HALF_SPINOR = 6,   /* the two spins that survive a projector */
    LINK = 9,          /* [row][column] */
    TWO_ROWS = 6,      /* of a link */
    CLOVER_BLOCK = 18, /* Hermitian 6x6: the real diagonal in pairs, then the lower triangle by rows */
    MAX_RECORD = 18,
};

/* Kernels that serve all quarks have an entry for each: see lib/fields/quark_kernel.h. */
enum quark_kind { OF_SPINORS, OF_COLOUR_VECTORS, QUARK_KINDS };

#endif
