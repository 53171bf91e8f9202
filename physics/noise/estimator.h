/* Estimates from noise, with no propagator stored. The caller takes the plan's columns in order, a batch at a
 * time: it asks for their sources, solves, and hands the solutions back. Fields are in double precision. */
#ifndef PHYSICS_NOISE_ESTIMATOR_H
#define PHYSICS_NOISE_ESTIMATOR_H

#include "lib/fields/field.h"
#include "physics/noise/dilution.h"

struct estimator {
    const struct estimate_plan *plan;
    struct momenta momenta;
    int channels;     /* all 16 Gamma(n), or the pion alone */
    dcomplex *values; /* [hit of the plan][channel][momentum][t], with a meson's t counted from its source */

    dcomplex *densities, *projected; /* on the device, and on the host */
    /* A meson needs the solutions for all spins, which may come in different batches. */
    struct field antiquark, quark;
};

/* The plan must outlive it. Failures are this rank's alone. */
void estimator_create(struct estimator *estimator, struct pool *pool, const struct estimate_plan *plan,
                      const struct layout *layout, struct domain *domain);

/* For `count` columns from the plan's `first` on, and at most MAX_PIECES. The second is collective. */
void estimator_make_sources(const struct estimator *estimator, struct field *sources, int first, int count);
void estimator_add_solutions(struct estimator *estimator, const struct field *sources,
                             const struct field *solutions, int first, int count);

#endif
