/* Parallel transport of quark fields in double precision between neighbouring sites. It is blind to spin,
 * and has no boundary signs. */
#ifndef PHYSICS_QUARKS_TRANSPORT_H
#define PHYSICS_QUARKS_TRANSPORT_H

#include "comms/halo.h"
#include "lib/fields/field.h"
#include "lib/fields/gauge.h"

/* out(x) = own in(x) + the sum over mu of
 *          neighbour[2 mu] V_mu(x) in(x + mu) + neighbour[2 mu + 1] V_mu(x - mu)^+ in(x - mu),
 *
 * where V_mu = exp(i angle[mu]) U_mu. */
struct transport_weights {
    double own, neighbour[DIRECTIONS];
    double angle[4];
    /* For an `out` that is zero, and is to stay so, but on this slice of the lattice across `across`. */
    bool has_one_slice;
    int across, slice;
};

/* The links with the halos for a batch. `gauge` must outlive it, and have its margins filled. NULL after any
 * failure, which is this rank's alone. */
struct transporter *transporter_of(struct pool *pool, const struct gauge *gauge, struct domain *domain,
                                   int record, int max_columns);

/* Collective. `out` is not `in`. */
void transport(struct transporter *transporter, struct field *out, const struct field *in,
               const struct transport_weights *weights, const struct columns *columns);

#endif
