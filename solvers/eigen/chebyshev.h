/* The filter p(A): a Chebyshev polynomial that stays within [-1, 1] from the cut to the top of the spectrum,
 * and rises steeply below the cut. There
 *
 *   p(x) = cosh(degree acosh((top + cut - 2 x) / (top - cut)))
 *
 * Its degree is odd, so an eigenvalue above the top would turn negative, and never pass for a low one. */
#ifndef SOLVERS_EIGEN_CHEBYSHEV_H
#define SOLVERS_EIGEN_CHEBYSHEV_H

#include "solvers/eigen/hermitian.h"

enum { MAX_DEGREE = 2001 };

struct filter {
    double bottom, cut, top; /* the first and the last are estimates of the spectrum's ends */
    int degree;
};

/* Chooses the degree. It may raise the cut and the top, so that the three are apart. */
struct filter filter_for(double bottom, double cut, double top);

/* p(x) for an x below the cut, and the x of a gain above 1. */
double filter_gain(const struct filter *filter, double x);
double filter_inverse(const struct filter *filter, double gain);

/* Collective. v = p(A) v, for which it may exchange the two fields. The map's watch can cancel it. */
int filter_apply(const struct filter *filter, struct hermitian *map, struct field *v, struct field *work,
                 const struct columns *columns);

#endif
