/* Makes the links and site terms of a Wilson operator from a gauge field. */
#ifndef DSLASH_WILSON_SETUP_H
#define DSLASH_WILSON_SETUP_H

#include "dslash/wilson/stored.h"
#include "lib/fields/gauge.h"
#include "lib/fields/plain.h"

/* A caller's H: records of two clover blocks (lib/device/record_sizes.h), for all sites. */
struct given_site_term {
    const void *array;
    struct plain_layout layout;
};

/* Collective. Takes and fills the fields of an operator in double precision, and finds its joints. */
int wilson_set_up(struct wilson *wilson, struct pool *pool, const struct gauge *gauge,
                  const struct given_site_term *given);

#endif
