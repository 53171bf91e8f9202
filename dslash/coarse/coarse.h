/* Multigrid's coarse operators: M = A - K again, with dense matrices for A and for each of the eight links.
 *
 * A coarse site has six numbers of each chirality for every six null vectors, and keeps them as so many
 * spinors. So a coarse field is an ordinary single-precision field, whose lanes and items count through the
 * sites' spinors, and all algebra serves it. Kernels run along a matrix's rows, and use each entry for all
 * columns.
 *
 * Its hops have no adjoint and make no sums, and their `out` is not the field that the site term acts on. */
#ifndef DSLASH_COARSE_COARSE_H
#define DSLASH_COARSE_COARSE_H

#include "dslash/fermion.h"

/* A matrix is stored in records of twelve entries of a row. An item is a strip of a site's rows, one in each
 * lane, and a column is a spinor's worth of the matrix's columns. */
struct coarse {
    struct fermion fermion;
    struct field links; /* the columns count through the directions too */
    struct field blocks, inverse_blocks;
};

/* Takes the room for matrices in single or half precision, which the next two functions then fill. The
 * space's layout has one lane. NULL after any failure, which is this rank's alone. */
struct coarse *coarse_create(struct pool *pool, struct domain *domain, struct space space,
                             enum precision matrix_precision);

/* Sets twelve columns of each site's link: those that act on the neighbour's spinor `spinor`. */
void coarse_set_link(struct coarse *coarse, int direction, int spinor, const struct field *columns);

/* Sets A from a field with all of its columns, and A^-1. `room` is like that field, and both are overwritten.
 */
void coarse_set_site_term(struct coarse *coarse, struct field *columns, struct field *room);

/* At each site, column c becomes the unit vector first + c. */
void coarse_unit_columns(struct field *field, int first);

/* For each site and chirality `gram` holds a Gram matrix G, and is overwritten; `factor` becomes the upper
 * triangular C with C^+ G C = 1. */
void coarse_orthonormal_factor(struct field *factor, struct field *gram);

#endif
