/* Fields on some separate blocks of a rank's box, in single or half precision. */
#ifndef LIB_FIELDS_BLOCKS_H
#define LIB_FIELDS_BLOCKS_H

#include "lib/fields/field.h"

struct blocks {
    const struct layout *layout; /* from layout_create_blocks */
    /* By parity, on the device: for each item and lane of the blocks, that site's place in a whole field. A
     * place is an item times the lanes, plus a lane. A lane without a block has -1, and gets zeros. */
    const int *place[2];
};

/* Both copy the parities of `on_blocks`. */
void field_to_blocks(struct field *on_blocks, const struct field *whole, const struct blocks *blocks,
                     const struct columns *columns);
void field_from_blocks(struct field *whole, const struct field *on_blocks, const struct blocks *blocks,
                       const struct columns *columns);

/* A new field with all of `whole` that lies on the blocks. With `cuts_links` the columns are directions, and
 * those that leave a block get zeros. */
struct field field_on_blocks(struct pool *pool, const struct field *whole, const struct blocks *blocks,
                             bool cuts_links);

#endif
