/* Wilson operators that are made from another one: see struct fermion_ops. */
#ifndef DSLASH_WILSON_COPIES_H
#define DSLASH_WILSON_COPIES_H

#include "dslash/fermion.h"

const struct fermion *wilson_narrow(const struct fermion *fermion, struct pool *pool,
                                    enum precision precision, bool compress);
const struct fermion *wilson_on_blocks(const struct fermion *fermion, struct pool *pool,
                                       const struct blocks *blocks);
const struct fermion *wilson_stand_in(const struct fermion *fermion, struct pool *pool, struct domain *domain,
                                      const struct layout *layout);

#endif
