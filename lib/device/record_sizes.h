/* Complex numbers in the records that fields hold. */
#ifndef LIB_DEVICE_RECORD_SIZES_H
#define LIB_DEVICE_RECORD_SIZES_H

enum {
    SPINOR = 12,       /* [spin][colour] */
    HALF_SPINOR = 6,   /* the two spins that survive a projector */
    LINK = 9,          /* [row][column] */
    TWO_ROWS = 6,      /* of a link */
    CLOVER_BLOCK = 18, /* Hermitian 6x6: the real diagonal in pairs, then the lower triangle by rows */
    MAX_RECORD = 18,
};

#endif
