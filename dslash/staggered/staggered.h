/* The operator of naive, asqtad and HISQ quarks (dslash/staggered/action.h). Its fields are colour vectors.
 *
 * A copy in half precision has links of 16 bits, but acts on fields in single precision. Links are nearly all
 * of its memory traffic, and it is the rounding of the fields that slows CG at light masses. */
#ifndef DSLASH_STAGGERED_STAGGERED_H
#define DSLASH_STAGGERED_STAGGERED_H
#include "dslash/fermion.h"
#include "dslash/staggered/action.h"
#include "lib/fields/gauge.h"

/* Both are collective, keep nothing of the gauge fields, whose margins must be filled, and return NULL after
 * a failure, on which the ranks have agreed. */
const struct fermion *staggered_create(struct pool *pool, struct domain *domain, const struct gauge *gauge,
                                       const struct staggered_action *action);

/* A caller's own links. */
struct staggered_links {
    const struct gauge *fat, *naik; /* F and L, with their coefficients; the second may be NULL */
    bool hold_eta;                  /* they have the signs eta already */
};

/* Of the action, it takes the mass, the boundaries and the phases. */
const struct fermion *staggered_of_links(struct pool *pool, struct domain *domain,
                                         const struct staggered_links *links,
                                         const struct staggered_action *action);

/* The same operator at another mass. It shares the links of `model`, which must outlive it. */
const struct fermion *staggered_with_mass(struct pool *pool, const struct fermion *model, double mass);

/* The least extent that a rank needs in a split direction, for long links. */
enum { LEAST_EXTENT_FOR_LONG_LINKS = LONG_STEP + 1 };

/* BAD_INPUT, with what would do, if a rank's box is thinner than that. */
int check_box_for_long_links(const struct geometry *geometry, struct status *status);

#endif
