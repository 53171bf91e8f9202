/* The spin projectors of the hop. They are numbered like directions: projector 2 mu is
 * 1 - gamma_mu, and projector 2 mu + 1 is 1 + gamma_mu. */
#ifndef DSLASH_WILSON_PROJECTORS_H
#define DSLASH_WILSON_PROJECTORS_H

#include "dslash/gamma.h"
#include "lib/base/geometry.h"

/* Each has rank two: its upper spins are h_s = v_s + i^turns v_partner, and its lower ones i^-turns h_s. */
INLINE int projector_partner(int projector, int spin)
{
    return gamma_partner(axis_of(projector), spin);
}

INLINE int projector_turns(int projector, int spin)
{
    return gamma_turns(axis_of(projector), spin) + (is_backward(projector) ? 0 : 2);
}

/* The hop pairs a projector with the direction of the same number, and its adjoint with the opposite one.
 * `adjoint` is 0 or 1. */
INLINE int direction_of(int projector, int adjoint)
{
    return projector ^ adjoint;
}

INLINE int projector_of(int direction, int adjoint)
{
    return direction ^ adjoint;
}

#endif
