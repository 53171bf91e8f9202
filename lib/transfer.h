/* Spinors between plain arrays and double-precision fields. */
#ifndef LIB_TRANSFER_H
#define LIB_TRANSFER_H

#include "lib/field.h"

/* Each array is one column in host memory, as [local site][spin][colour][re, im]. `field` has both parities.
 * Both return when the arrays are free to be used; they are not collective. */
int field_import(struct field field[2], const double *const *arrays, int count);
int field_export(double *const *arrays, const struct field field[2], int count);

#endif
