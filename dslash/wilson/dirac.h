/* The links and site terms of an operator (dslash/wilson/action.h), stored in one precision. */
#ifndef DSLASH_WILSON_DIRAC_H
#define DSLASH_WILSON_DIRAC_H

#include "comms/domain.h"
#include "dslash/wilson/action.h"
#include "dslash/wilson/hop_kernels.h"
#include "lib/fields/field.h"
#include "lib/fields/gauge.h"
#include "lib/fields/plain.h"

/* Arrays of two are by parity. */
struct dirac {
    struct domain *domain;
    const struct layout *layout;
    struct pool pool;
    struct action action;
    enum precision precision;
    bool has_clover, two_rows;
    bool two_rows_suffice[PRECISIONS]; /* on every rank, for a copy in that precision */
    struct field links[2];
    /* With H the Hermitian part of A: H, and H^-1 or, with a twist, (H^2 + twist^2)^-1. */
    struct field blocks[2], inverse_blocks[2];
    /* [mu][t], on the host: 1 if anything hops between the lattice's slices t and t + 1 across mu, else 0. */
    double *joints[4];
    int spinors; /* 0, or those of a site of a coarse operator (dslash/coarse/coarse.h) */
};

/* A caller's H: records of two clover blocks (lib/device/record_sizes.h), for all sites. */
struct given_site_term {
    const void *array;
    struct plain_layout layout;
};

/* Collective. Double precision with whole links: the operator that defines the true residual. The margins of
 * `gauge` must be filled, and it is not needed afterwards. `given` is NULL, or replaces the mass and the
 * clover term. Destroy the operator even if this fails. */
int dirac_create(struct dirac *dirac, struct domain *domain, const struct layout *layout,
                 const struct gauge *gauge, const struct action *action, const struct given_site_term *given);

/* A copy of what dirac_create made, for inner iterations. It keeps two rows of each link if `compress` asks
 * for that and they suffice. Failures are this rank's alone, to be agreed on by the caller. */
void dirac_narrow(struct dirac *copy, const struct dirac *exact, enum precision precision, bool compress);

void dirac_destroy(struct dirac *dirac);

/* About the most that M, on links in SU(3), lengthens a vector by. */
double action_norm_bound(const struct action *action);

/* For dslash/hop.c. */
const struct hop_kernels *dirac_kernels(const struct dirac *dirac);
struct link_field dirac_links(const struct dirac *dirac, int parity);

/* A or its inverse as a product of commuting factors. Returns their number. */
int dirac_site_factors(struct site_factor *factors, const struct dirac *dirac, int parity, bool inverse,
                       bool adjoint);

#endif
