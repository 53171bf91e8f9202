/* The links and site terms of a Wilson operator, as its parts share them. */
#ifndef DSLASH_WILSON_STORED_H
#define DSLASH_WILSON_STORED_H

#include "dslash/fermion.h"
#include "dslash/wilson/action.h"
#include "dslash/wilson/hop_kernels.h"

struct wilson {
    struct fermion fermion;
    struct action action;
    bool has_clover;
    bool two_rows;                     /* of each link are stored: see dslash/wilson/links.h */
    bool two_rows_suffice[PRECISIONS]; /* on every rank, for a copy in that precision */
    struct field links;                /* a column for each direction */
    /* With H the Hermitian part of A: H, and H^-1 or, with a twist, (H^2 + twist^2)^-1. Each has a column for
     * each chirality. Without a clover term they have no memory. */
    struct field blocks, inverse_blocks;
};

static inline const struct wilson *wilson_of(const struct fermion *fermion)
{
    return (const struct wilson *)fermion;
}

/* Takes the fields that the other members call for. */
void wilson_allocate(struct wilson *wilson, struct pool *pool);

const struct hop_kernels *wilson_kernels(const struct wilson *wilson);
bool wilson_multiplies_pairs(const struct wilson *wilson);
struct link_field wilson_links(const struct wilson *wilson, int parity);

#endif
