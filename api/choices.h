/* Checks the structs of quiver.h, and turns them into those of the layers below. Jobs state their choices in
 * the same structs. Each function leaves BAD_INPUT in the status if its struct makes no sense. */
#ifndef API_CHOICES_H
#define API_CHOICES_H

#include "api/quiver.h"
#include "comms/context.h"
#include "dslash/wilson/action.h"
#include "solvers/solver.h"

/* Without the log. */
struct context_options context_options_of(const qv_context_options *given, struct status *status);

/* Without the caller's own site term. */
struct action action_of(const qv_action *given, const struct domain *domain);

/* The direction across which an action's time slices lie. */
int time_direction_of(const qv_action *given);

/* Without the caller's own null space. `time_direction` is the action's. */
struct solver_options solver_options_of(const qv_solver_options *given, int time_direction,
                                        const struct domain *domain);

/* See struct problem. */
double slice_bound_of(const qv_solver_options *options);

/* Complete, for the domain's lattice. */
struct multigrid_plan multigrid_plan_of(const qv_multigrid_options *given, const struct domain *domain);

bool check_tolerance(double tolerance, struct status *status);

#endif
