/* Products and sums of gamma matrices, on the host. */
#ifndef PHYSICS_CONTRACTIONS_SPIN_MATRIX_H
#define PHYSICS_CONTRACTIONS_SPIN_MATRIX_H

#include "physics/contractions/contraction_kernels.h"

#include <complex.h>

/* factor Gamma(n), with Chroma's numbers (dslash/gamma.h) */
spin_matrix spin_gamma(double complex factor, int n);

spin_matrix spin_sum(spin_matrix a, spin_matrix b);
spin_matrix spin_product(spin_matrix a, spin_matrix b);
spin_matrix spin_transposed(spin_matrix a);

#endif
