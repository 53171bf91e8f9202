/* Multigrid's coarse operators: M = A - K again, with dense matrices for A and for each of the eight links.
 *
 * A coarse site has six numbers of each chirality for every six null vectors, and keeps them as so many
 * spinors. So a coarse field is an ordinary single-precision field, whose lanes and items count through the
 * sites' spinors, and all algebra serves it. Kernels run along a matrix's rows, and use each entry for all
 * columns.
 *
 * The links are stored as L = A^-1 K. The hops of a Schur complement and of Gauss-Seidel, L in + A^-1 addend
 * - x, are then one pass. Those without the inverse take a second, which multiplies by A.
 *
 * Its hops have no adjoint and make no sums, and their `out` is not the field that the site term acts on. */
#ifndef DSLASH_COARSE_COARSE_H
#define DSLASH_COARSE_COARSE_H

#include "dslash/coarse/matrices.h"

/* Takes the room for matrices in single or half precision, which the next two functions then fill. The
 * space's layout has one lane. NULL after any failure, which is this rank's alone. */
struct coarse *coarse_create(struct pool *pool, struct domain *domain, struct space space,
                             enum precision matrix_precision);

/* Sets twelve columns of each site's link in K: those that act on the neighbour's spinor `spinor`. */
void coarse_set_link(struct coarse *coarse, int direction, int spinor, const struct field *columns);

/* Once all links are set: takes A from a field with all of its columns, and makes A^-1 and L. `room` is like
 * that field, and both are overwritten. */
void coarse_complete(struct coarse *coarse, struct field *site_term, struct field *room);

#endif
