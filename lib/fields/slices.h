/* Quark fields in double precision, slice by slice across one direction. */
#ifndef LIB_FIELDS_SLICES_H
#define LIB_FIELDS_SLICES_H

#include "lib/fields/field.h"
#include "lib/fields/slice_kernels.h"

/* The work space for a batch. */
struct slices {
    const struct layout *layout;
    int direction, columns;
    int count;               /* on the whole lattice */
    int first, local_count;  /* this rank's */
    double *squares, *parts; /* see struct slice_args, as for `kept` */
    double *host_parts;      /* pinned; a table for each parity that is measured */
    int *kept, *host_kept;
};

void slices_create(struct slices *slices, struct pool *pool, const struct layout *layout, int direction,
                   int max_columns);

/* A field, and the table that its squares go to. */
struct sliced_field {
    struct field field;
    double *squares; /* [column][slice of the lattice] */
};

enum { MAX_SLICED_PARITIES = 4 };

/* Adds this rank's part of |factor[column] field|^2 to each table, with one wait for all. The fields have at
 * most MAX_SLICED_PARITIES parities together. The order of a sum depends on the rank's box alone. NULL
 * factors are 1. */
void slices_add_squares(const struct slices *slices, const struct sliced_field *fields, int count,
                        const double *factor, const struct columns *columns);

/* Zeroes the field except where kept[column][slice of the lattice]. */
void slices_keep(const struct slices *slices, struct field *field, const bool *kept,
                 const struct columns *columns);

#endif
