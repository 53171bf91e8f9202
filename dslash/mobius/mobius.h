/* Shamir's and Moebius domain-wall quarks (dslash/mobius/action.h). */
#ifndef DSLASH_MOBIUS_MOBIUS_H
#define DSLASH_MOBIUS_MOBIUS_H

#include "dslash/fermion.h"
#include "dslash/mobius/action.h"

/* Fails with BAD_INPUT unless the operator can be made. */
int mobius_check(const struct mobius_action *action, struct status *status);

/* Collective. The operator in double precision; or NULL on all ranks after a failure. `gauge` is not needed
 * afterwards. */
const struct fermion *mobius_create(struct pool *pool, struct domain *domain, const struct layout *layout,
                                    const struct gauge *gauge, const struct mobius_action *action);

/* The same at another mass. It shares the links of `model`. NULL after any failure, which is this rank's
 * alone. */
const struct fermion *mobius_with_mass(struct pool *pool, const struct fermion *model, double mass);

const struct mobius_action *mobius_action_of(const struct fermion *fermion);

/* Its D_W, which acts on four-dimensional spinors. */
const struct fermion *mobius_wilson_operator(const struct fermion *fermion);

#endif
