/* A staggered operator, as its parts share it. */
#ifndef DSLASH_STAGGERED_STORED_H
#define DSLASH_STAGGERED_STORED_H
#include "dslash/fermion.h"
#include "dslash/staggered/hop_kernels.h"
#include "dslash/staggered/long_stencil.h"

/* The fat links, or the long ones. */
struct link_set {
    struct field field; /* by visit, with a column for each direction */
    bool is_compressed;
    bool may_be_compressed; /* that would lose no more than single precision does */
    double size2;           /* see struct stored_links */
};

struct staggered {
    struct fermion fermion; /* its diagonal is twice the mass */
    enum precision link_precision;
    struct link_set fat, naik;                       /* the second has no memory without long links */
    const struct long_stencil *stencil, *for_single; /* of its fields' precision, and for narrower copies */
};

static inline const struct staggered *staggered_of(const struct fermion *fermion)
{
    return (const struct staggered *)fermion;
}

static inline bool has_long_links(const struct staggered *staggered)
{
    return staggered->stencil->legs == MAX_LEGS;
}

static inline struct stored_links stored_links_of(const struct link_set *set, int parity)
{
    return (struct stored_links){
        .view = set->field.part[parity], .is_compressed = set->is_compressed, .size2 = set->size2};
}

#endif
