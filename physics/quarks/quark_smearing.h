/* Parallel transport of quark fields, without boundary signs, and the Gaussian smearing that is made
 * of it. */
#ifndef PHYSICS_QUARKS_QUARK_SMEARING_H
#define PHYSICS_QUARKS_QUARK_SMEARING_H

#include "dslash/wilson/wilson.h"

/* Wilson's hop plus its adjoint has no spin structure: it is hopping_mu U_mu(x) v(x + mu) for a step forward.
 * It points into itself, so it must not move. */
struct transporter {
    struct pool pool;
    const struct fermion *fermion;
    struct hopper *hopper;
};

/* Collective. Destroy it even if this fails. */
int transporter_create(struct transporter *transporter, const struct gauge *gauge, const double hopping[4],
                       int columns, struct domain *domain, const struct layout *layout);
void transporter_destroy(struct transporter *transporter);

/* Collective. out(x) = hopping_mu U_mu(x) in(x + mu), in all columns. */
void transport_forward(struct transporter *transporter, struct field *out, const struct field *in, int mu);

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

/* Collective. Smears columns of a propagator, `batch` at a time, which divides `count`. `out` may be `in`. */
int smear_columns(double *const *out, double *const *in, int count, int batch,
                  const struct gaussian *gaussian, const struct gauge *gauge, struct domain *domain,
                  const struct layout *layout);

#endif
