/* A linear map N of a space onto itself. This is all that Krylov methods know of their equations. */
#ifndef DSLASH_LINEAR_H
#define DSLASH_LINEAR_H

#include "comms/sums.h"
#include "lib/fields/algebra.h"

/* out = N in, or N^+ in, on the sites of the map's space. `out` is not `in`.
 *
 * Sums are NULL, or get this rank's part of SUM_NORM2 = |out|^2 and, with a probe, of SUM_PROBE = probe^+ out
 * and SUM_OUT_X = out^+ in. A map forms them in its last pass, where they cost no memory traffic. */
struct product {
    struct field *out;
    const struct field *in, *probe;
    bool adjoint;
    const struct scalars *sums;
};

/* The first member of each map's own struct. Its functions are collective. */
struct linear {
    struct domain *domain;
    struct space space;
    enum precision precision;
    void (*apply)(struct linear *, const struct product *, const struct columns *);

    /* It is Hermitian and positive. Its products then take no probe, and of their sums only the real part of
     * SUM_PROBE has a meaning: in^+ out. */
    bool is_positive;
    bool is_queued; /* a product never waits for the device, so it may be part of a graph */
};

static inline void linear_apply(struct linear *linear, const struct product *product,
                                const struct columns *columns)
{
    linear->apply(linear, product, columns);
}

/* A field that the map acts on. */
static inline struct field linear_field(struct pool *pool, const struct linear *linear, int columns)
{
    return field_create(pool, linear->space, linear->precision, columns);
}

#endif
