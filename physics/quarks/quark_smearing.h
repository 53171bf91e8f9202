/* Gaussian smearing of quark fields, by a covariant Laplacian. */
#ifndef PHYSICS_QUARKS_QUARK_SMEARING_H
#define PHYSICS_QUARKS_QUARK_SMEARING_H

#include "physics/quarks/transport.h"

/* (1 + width^2 / (4 steps) Laplacian)^steps */
struct gaussian {
    double width;
    int steps; /* 0: none */
    /* The direction that the Laplacian leaves out. From 4 on it has all. Below 0 it hops in all, but
     * subtracts the diagonal of three, as Chroma does. */
    int left_out;
};

/* With fewer steps the iteration is unstable: it amplifies the roughest modes, and gives no Gaussian. */
double least_stable_steps(const struct gaussian *gaussian);

/* Collective. Smears the first `count` columns of a field in double precision. `out` is not `in`. */
int smear_quarks(struct field *out, const struct field *in, int count, const struct gaussian *gaussian,
                 const struct gauge *gauge, struct domain *domain);

#endif
