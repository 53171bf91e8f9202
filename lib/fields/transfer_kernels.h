/* Arguments of the kernels behind lib/fields/transfer.h, which exist in double precision only. */
#ifndef LIB_FIELDS_TRANSFER_KERNELS_H
#define LIB_FIELDS_TRANSFER_KERNELS_H

#include "lib/device/launch.h"
#include "lib/device/record_sizes.h"
#include "lib/fields/plain.h"

struct transfer_args {
    struct launch launch;
    struct view field;
    const int *site;
    int parity, site_records;
    struct plain_layout layout;
    void *plain[MAX_COLUMNS];
};

struct transfer_kernels {
    struct kernel gather[QUARK_KINDS], scatter[QUARK_KINDS]; /* from and to the arrays */
};

#endif
