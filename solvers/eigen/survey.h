/* A first look at a spectrum, from which the filter is chosen.
 *
 * Plain Lanczos on noise gives a Gauss quadrature of the density of eigenvalues: its nodes are the Ritz
 * values, and the dimension times the weights up to a node is about the number of eigenvalues up to there. */
#ifndef SOLVERS_EIGEN_SURVEY_H
#define SOLVERS_EIGEN_SURVEY_H

#include "solvers/eigen/chebyshev.h"

/* Collective. Sets a filter whose cut lies well above the lowest `wanted` eigenvalues. It overwrites some
 * columns of the three fields. The map's watch can cancel it. */
int survey_spectrum(struct filter *filter, struct hermitian *map, int wanted, const struct field work[3]);

#endif
