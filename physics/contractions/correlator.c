#include "physics/contractions/correlator.h"

#include <math.h>

double fall_of(const double *correlator, int slices, int stride)
{
    double least = INFINITY, largest = 0;
    for (int t = 0; t < slices; t++) {
        const double size = fabs(correlator[t * stride]);
        if (size != 0)
            least = fmin(least, size);
        largest = fmax(largest, size);
    }
    return largest == 0 ? 1 : least / largest;
}

/* log(2 cosh x), which does not overflow */
static double log_cosh(double x)
{
    return fabs(x) + log1p(exp(-2 * fabs(x)));
}

/* By bisection: the fall toward the middle of the lattice grows with m. */
double effective_mass(const double *correlator, int slices, int source_slice, int t)
{
    const double distance = slices / 2.0 - t;    /* to the middle */
    const double sign = distance > 0.5 ? 1 : -1; /* beyond the middle, the correlator rises with t */
    const double here = correlator[(source_slice + t) % slices];
    const double next = correlator[(source_slice + t + 1) % slices];
    const double fall = sign * log(here / next);
    if (!(fall > 0) || isinf(fall))
        return NAN;

    double low = 0, high = fall + 1;
    for (int halving = 0; halving < 60; halving++) {
        const double m = (low + high) / 2;
        if (sign * (log_cosh(m * distance) - log_cosh(m * (distance - 1))) < fall)
            low = m;
        else
            high = m;
    }
    return low;
}
