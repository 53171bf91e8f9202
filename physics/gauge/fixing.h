/* Coulomb and Landau gauge: a local maximum of the mean Re tr U_mu / 3 over the fixed directions. With A the
 * traceless anti-Hermitian part of a link, the condition for that is
 *
 *     D(x) = sum over those directions of A_mu(x) - A_mu(x - mu) = 0,
 *
 * and theta, the mean of tr(D D^+) / 3, says how well it holds. A sweep takes the even sites and then the odd
 * ones, and on each the subgroups 01, 12 and 02. Another order could find another maximum than Chroma does.
 */
#ifndef PHYSICS_GAUGE_FIXING_H
#define PHYSICS_GAUGE_FIXING_H

#include "comms/domain.h"
#include "lib/fields/gauge.h"

enum { LANDAU_GAUGE = 4, GROWING_OVER_RELAXATION = 0 };

/* Digests hold these numbers. */
enum fixing_scheme {
    /* The tolerance bounds theta, and a site's whole rotation is over-relaxed. */
    THETA_SCHEME,
    /* It bounds a sweep's relative change of the mean trace, and each subgroup is over-relaxed by itself. */
    CHROMA_SCHEME
};

struct gauge_fixing {
    int free_direction;     /* that Coulomb gauge leaves out, or LANDAU_GAUGE */
    double over_relaxation; /* below 2; THETA_SCHEME also takes GROWING_OVER_RELAXATION */
    enum fixing_scheme scheme;
    double tolerance;
    int max_sweeps;
};

struct fixing_outcome {
    int sweeps;
    double theta, trace;
    double miss; /* what the tolerance bounds */
};

/* Called between sweeps. It is collective, and ends the work by returning a failure that all ranks have. */
struct fixing_watch {
    int (*look)(void *user, int sweeps_done);
    void *user;
};

/* Collective. The margins of `in` must be filled, and those of `out` will be. Fails with NOT_CONVERGED if the
 * sweeps do not suffice. `watch` may be NULL. */
int fix_gauge(struct gauge *out, struct fixing_outcome *outcome, const struct gauge *in,
              const struct gauge_fixing *fixing, const struct fixing_watch *watch, struct domain *domain);

#endif
