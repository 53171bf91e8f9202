/* Algebra within each site, on quark fields in double precision. A field with as many columns as a record has
 * numbers is a square matrix on each site, as a propagator is. No output is also an input, and all columns
 * take part. */
#ifndef PHYSICS_QUARKS_SITE_MATRICES_H
#define PHYSICS_QUARKS_SITE_MATRICES_H

#include "lib/fields/field.h"
#include "physics/quarks/matrix_kernels.h"

/* out = on_sink in on_source, for spinors. Only a square may have an `on_source`; else it is NULL. */
void multiply_spins(struct field *out, const spin_matrix *on_sink, const struct field *in,
                    const spin_matrix *on_source);

/* out = square right */
void multiply_at_sites(struct field *out, const struct field *square, const struct field *right);

void transpose_at_sites(struct field *out, const struct field *square, bool conjugates);

/* density[local site] = tr(left^+ right), in device memory. For a square, `left` may be NULL, which gives its
 * trace. */
void overlap_at_sites(dcomplex *density, const struct field *left, const struct field *right);

#endif
