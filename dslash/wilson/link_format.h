/* Stored links as kernels see them; dslash/wilson/links.h has the format. */
#ifndef DSLASH_WILSON_LINK_FORMAT_H
#define DSLASH_WILSON_LINK_FORMAT_H

#include "lib/device/launch.h"

struct link_field {
    struct view view;
    bool two_rows;
    double size[4], inverse_size[4]; /* of the factor on the links of each direction */
};

#endif
