/* What can be read off a correlator's values. */
#ifndef PHYSICS_CONTRACTIONS_CORRELATOR_H
#define PHYSICS_CONTRACTIONS_CORRELATOR_H

/* The least nonzero size of the values, which lie `stride` apart, over the largest; 1 if all are zero. */
double fall_of(const double *correlator, int slices, int stride);

/* The m for which C(t) / C(t + 1) is that of cosh(m (t - T / 2)), with t counted from the source; else NaN.
 */
double effective_mass(const double *correlator, int slices, int source_slice, int t);

#endif
