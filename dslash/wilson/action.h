/* The Wilson-clover operator, in Chroma's normalisation: M = A - K, with
 *
 *   (K v)(x) = sum_mu hopping_mu / 2 [(1 - gamma_mu) U_mu(x) v(x + mu)
 *                                     + (1 + gamma_mu) U_mu(x - mu)^+ v(x - mu)]
 *   A(x)     = mass + sum_mu hopping_mu + i twist gamma5
 *              - 1/2 sum_{mu<nu} clover_munu gamma_mu gamma_nu F_munu(x)
 *
 * F = (Q - Q^+) / 8, where Q is the sum of the four plaquettes at x. Both terms see links that are multiplied
 * by exp(i phase_mu) everywhere and by boundary_mu on the last slice of direction mu.
 *
 * With open_time, the slices t = 0 and T - 1 are cut off: no hop touches them, and A is 1 there but for the
 * twist. On the slices next to them A gains edge_shift.
 *
 * With d = mass + sum_mu hopping_mu and C the last line of A, an exponential term has d exp(C / d) in place
 * of d + C, and (d + edge_shift) exp(C / d) next to an open boundary. */
#ifndef DSLASH_WILSON_ACTION_H
#define DSLASH_WILSON_ACTION_H

#include "lib/base/portable.h"

struct action {
    double mass, twist;
    double hopping[4];
    double clover[4][4]; /* mu < nu */
    double boundary[4], phase[4];
    bool hopping_in_links; /* they hold that factor already, and `clover` allows for it */
    bool is_exponential;
    bool open_time;
    double edge_shift;
};

INLINE double action_diagonal(const struct action *action)
{
    return action->mass + action->hopping[0] + action->hopping[1] + action->hopping[2] + action->hopping[3];
}

#endif
