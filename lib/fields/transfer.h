/* Quarks between plain arrays and double-precision fields. */
#ifndef LIB_FIELDS_TRANSFER_H
#define LIB_FIELDS_TRANSFER_H

#include "lib/fields/field.h"
#include "lib/fields/plain.h"

/* Each array is one column, with records of [spin][colour][re, im], of that for each slice of a fifth
 * dimension, or of [colour][re, im]. A NULL layout is packed doubles on the host, with x fastest. `field` has
 * both parities, and one that the arrays lack is imported as zero. Both return when the arrays are free to be
 * used; they are not collective. */
int field_import(struct field *field, const void *const *arrays, int count,
                 const struct plain_layout *layout);
int field_export(void *const *arrays, const struct field *field, int count,
                 const struct plain_layout *layout);

#endif
