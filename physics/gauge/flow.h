/* Wilson's gradient flow, dU/dt = Z(U) U, where Z is the traceless anti-Hermitian part of a link's staples
 * times U^+. A step of length h is the third-order Runge-Kutta scheme of arXiv:1006.4518:
 *
 *     X = h Z(U) / 4                  U <- exp(X) U
 *     X = 8 h Z(U) / 9 - 17 X / 9     U <- exp(X) U
 *     X = 3 h Z(U) / 4 - X            U <- exp(X) U */
#ifndef PHYSICS_GAUGE_FLOW_H
#define PHYSICS_GAUGE_FLOW_H

#include "comms/domain.h"
#include "lib/fields/gauge.h"

/* The fastest mode of a smooth field decays at the rate 16, and the scheme damps a mode only while the rate
 * times the step is below 2.5127. */
#define LONGEST_FLOW_STEP 0.157

enum { MAX_FLOW_STEPS = 100000 };

struct flow {
    int steps; /* at least 1 */
    double step;
    int directions;    /* bit mu is set for those that flow, and that staples turn to */
    bool moves_others; /* as in Chroma: the other links stand still in the first stage only */
};

/* Sees the links, with their margins, at the start and after each step. It is collective, and ends the flow
 * by returning a failure that all ranks have. */
struct flow_watch {
    int (*look)(void *user, const struct gauge *links, int steps_done);
    void *user;
};

/* Collective. The margins of `in` must be filled, and those of `out` will be. `watch` may be NULL. */
int flow_links(struct gauge *out, const struct gauge *in, const struct flow *flow,
               const struct flow_watch *watch, struct domain *domain);

#endif
