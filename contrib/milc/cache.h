/* The operators and solvers that are kept from one of MILC's calls to the next. Both functions are
 * collective.
 *
 * MILC changes its links in place, as for a twist, and tells nobody. So links are known by a hash of all
 * their numbers, which costs less than one of MILC's own hops. */
#ifndef QUIVER_MILC_CACHE_H
#define QUIVER_MILC_CACHE_H

#include "context.h"

/* At mass 0. It lasts until the next call. New links are checked against MILC's own hop. */
const qv_operator *quiver_operator_of(imp_ferm_links_t *fn);

/* For that operator at a mass. It lasts until the next call of either function. */
qv_solver *quiver_solver_of(const qv_operator *massless, double mass, const qv_solver_options *options);

#endif
