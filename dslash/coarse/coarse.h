/* Multigrid's coarse operators: M = A - K again, with dense matrices for A and for each of the eight links.
 *
 * A coarse site has six numbers of each chirality for every six null vectors, and keeps them as so many
 * spinors. So a coarse field is an ordinary single-precision field, whose lanes and items count through the
 * sites' spinors, and all algebra and transfers serve it. Its places past the last site stay zero. Kernels
 * run along a matrix's rows, and use each entry for all columns. A struct dirac with `spinors` is such an
 * operator, for dslash/hop.h; it has no adjoint and makes no sums. */
#ifndef DSLASH_COARSE_COARSE_H
#define DSLASH_COARSE_COARSE_H

#include "dslash/hop.h"

/* Zero. `layout` has one lane. */
struct field coarse_field_create(struct pool *pool, const struct layout *layout, int spinors, int columns);

/* Room for the matrices, in single or half precision. */
void coarse_create(struct dirac *coarse, struct domain *domain, const struct layout *layout, int spinors,
                   enum precision precision);

/* Sets twelve columns of each site's link: those that act on the neighbour's spinor `spinor`. */
void coarse_set_link(struct dirac *coarse, int parity, int direction, int spinor,
                     const struct field *columns);

/* Sets A from a field with all of its columns, and A^-1. Both fields are overwritten. */
void coarse_set_site_term(struct dirac *coarse, int parity, struct field *columns, struct field *room);

/* At each site, column c becomes the unit vector first + c. */
void coarse_unit_columns(struct field *field, int spinors, int first);

/* For each site and chirality `gram` holds a Gram matrix G, and is overwritten; `factor` becomes the upper
 * triangular C with C^+ G C = 1. */
void coarse_orthonormal_factor(struct field *factor, struct field *gram, int spinors);

/* For dslash/hop.c. */
void coarse_hop(struct hopper *hopper, const struct hop *hop, const struct columns *columns);

#endif
