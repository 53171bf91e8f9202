/* A long list of vectors in double or single precision, which all columns of a batch share. Its products
 * with a batch, and the combinations of its vectors, are products of matrices, and pass over it once.
 *
 * Small matrices are on the host, and are stored by columns. Their columns are the slots of the batch, whose
 * list has no gate. Nothing here is collective. */
#ifndef LIB_FIELDS_BASES_SHARED_BASIS_H
#define LIB_FIELDS_BASES_SHARED_BASIS_H

#include "lib/device/scalars.h"
#include "lib/fields/algebra.h"

/* Its first vectors, the head, can outlive the rest. */
struct shared_basis {
    struct field head, tail; /* the first vector of each */
    int head_length, length;
};

/* The vectors from `first` to `first + count` of a basis. */
struct vector_range {
    const struct shared_basis *basis;
    int first, count;
};

/* The contents are undefined. */
struct shared_basis shared_basis_create(struct pool *pool, struct space space, enum precision precision,
                                        int length);

/* The same vectors, and a tail from another pool. `head` has none yet. */
struct shared_basis shared_basis_extended(struct pool *pool, const struct shared_basis *head, int length);

/* A field of one column. */
struct field shared_vector(const struct shared_basis *basis, int number);

/* Copy between the vectors from `first` on and the listed columns. */
void shared_basis_put(const struct shared_basis *basis, int first, const struct field *batch,
                      const struct columns *columns);
void shared_basis_get(struct field *batch, const struct shared_basis *basis, int first,
                      const struct columns *columns);

/* A start for new vectors: numbers in (-1, 1) that are others for each seed. Give each rank its own. */
void field_fresh_noise(struct field *batch, uint64_t seed, const struct columns *columns);

/* What one user of a basis needs for the rest of this file. */
struct basis_room {
    dcomplex *partials, *matrix; /* in device memory */
    struct sum_tree tree;
    struct view slab; /* for rotations */
};

struct basis_room basis_room_create(struct pool *pool, const struct shared_basis *basis, int max_columns,
                                    bool rotates);

/* Waits for this rank's part of products[slot][i] = v_i^+ w. */
void shared_basis_project(double complex *products, struct vector_range range, const struct field *w,
                          const struct columns *columns, const struct basis_room *room);

/* out = the sum of v_i weights[slot][i] */
void shared_basis_combine(struct field *out, struct vector_range range, const double complex *weights,
                          const struct columns *columns, const struct basis_room *room);

/* In place: the jth vector of the range becomes the sum of v_i weights[j][i], for each j below `kept`. */
void shared_basis_rotate(struct vector_range range, const double complex *weights, int kept,
                         const struct basis_room *room);

#endif
