/* Wilson quarks, with or without a clover term and a twisted mass (dslash/wilson/action.h). */
#ifndef DSLASH_WILSON_WILSON_H
#define DSLASH_WILSON_WILSON_H

#include "dslash/wilson/setup.h"

/* Collective. The operator in double precision with whole links, which defines the true residual; or NULL on
 * all ranks after a failure. `gauge` is not needed afterwards. `given` is NULL, or replaces the mass and the
 * clover term. */
const struct fermion *wilson_create(struct pool *pool, struct domain *domain, const struct layout *layout,
                                    const struct gauge *gauge, const struct action *action,
                                    const struct given_site_term *given);

#endif
