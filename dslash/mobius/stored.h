/* A Moebius operator, as its parts share it. */
#ifndef DSLASH_MOBIUS_STORED_H
#define DSLASH_MOBIUS_STORED_H

#include "dslash/fermion.h"
#include "dslash/mobius/action.h"

struct mobius {
    struct fermion fermion;
    struct mobius_action action;
    const struct fermion *wilson; /* D_W, in the same precision; it holds the links */
};

static inline const struct mobius *mobius_of(const struct fermion *fermion)
{
    return (const struct mobius *)fermion;
}

#endif
