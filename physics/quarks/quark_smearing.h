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
    /* Momentum smearing (Bali, Lang, Musch and Schaefer, arXiv:1602.05525): each U_mu gains exp(i k_mu), so
     * the wave exp(-i k x) is damped least. This is k, in units of 2 pi / extent. */
    double boost[4];
    /* Saves work if the input is zero but on this slice of the lattice, across `left_out`. The output must be
     * zero before. */
    bool has_one_slice;
    int slice;
};

/* Whether any component of a boost or a momentum is other than zero. */
static inline bool is_moving(const double momentum[4])
{
    return momentum[0] != 0 || momentum[1] != 0 || momentum[2] != 0 || momentum[3] != 0;
}

/* With fewer steps the iteration is unstable: it amplifies the roughest modes, and gives no Gaussian. */
double least_stable_steps(const struct gaussian *gaussian);

/* Collective. Smears the first `count` columns of a field in double precision. `out` is not `in`. */
int smear_quarks(struct field *out, const struct field *in, int count, const struct gaussian *gaussian,
                 const struct gauge *gauge, struct domain *domain);

#endif
