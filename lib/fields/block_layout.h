/* The layout of separate blocks, on which the Schwarz method works. */
#ifndef LIB_FIELDS_BLOCK_LAYOUT_H
#define LIB_FIELDS_BLOCK_LAYOUT_H

#include "lib/fields/layout.h"

/* For fields on separate blocks with even extents, one in each lane of `vectors` vectors. It has no table of
 * sites, no halos and no double precision. A neighbour outside the block is the item itself. */
void layout_create_blocks(struct layout *layout, struct device *device, const int extent[4], int vectors);

/* The item of a block's site, which is numbered with x fastest. A block's items lie together. */
int block_item(const struct layout *layout, int vector, int site);

#endif
