/* A linear map N of a space onto itself. This is all that Krylov methods know of their equations. */
#ifndef DSLASH_LINEAR_H
#define DSLASH_LINEAR_H

#include "comms/domain.h"
#include "lib/fields/algebra.h"

/* out = N in, or N^+ in, on the sites of the map's space. `out` is not `in`.
 *
 * Sums are NULL, or get this rank's part of SUM_NORM2 = |out|^2 and, with a probe, of SUM_PROBE = probe^+ out
 * and SUM_OUT_X = out^+ in. A map forms them in its last pass, where they cost no memory traffic. */
struct product {
    struct field *out;
    const struct field *in, *probe;
    bool adjoint;
    struct sums *sums;
};

/* The first member of each map's own struct. Its functions are collective. */
struct linear {
    struct domain *domain;
    struct space space;
    enum precision precision;
    void (*apply)(struct linear *, const struct product *, const struct columns *);

    /* NULL unless the map is Hermitian and positive: out = N in, and for each column the global in^+ out. */
    int (*apply_positive)(struct linear *, struct field *out, const struct field *in, double *curvature,
                          const struct columns *);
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
