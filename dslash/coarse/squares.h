/* Square matrices, one at each coarse site, whose columns are those of a coarse field. */
#ifndef DSLASH_COARSE_SQUARES_H
#define DSLASH_COARSE_SQUARES_H

#include "lib/fields/field.h"

/* At each site, column c of the first twelve becomes the unit vector first + c. */
void squares_set_unit_columns(struct field *field, int first);

/* Replaces each matrix with its inverse. Its Hermitian part must be positive, as that of a coarse site term
 * is at any useful mass. `room` is like `matrices`, and is overwritten. */
void squares_invert(struct field *matrices, struct field *room);

/* Here the field has half as many columns as rows, and holds a Gram matrix G for each chirality. Replaces
 * that with the upper triangular C that has C^+ G C = 1. Dependent vectors give noise, and not infinity. */
void squares_orthonormal_factor(struct field *grams, struct field *room);

#endif
