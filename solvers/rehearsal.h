/* Finds out whether multigrid fits into the memory, by a dry run of its set-up on a stand-in for the device.
 */
#ifndef SOLVERS_REHEARSAL_H
#define SOLVERS_REHEARSAL_H

#include "solvers/plan.h"

/* Collective. The most bytes that would be in use where kernels work, if a stage with this plan were made
 * now. */
double peak_with_stage(const struct fermion *exact, const struct plan *plan);

/* Collective. Whether every rank has room for so many bytes there. */
bool has_room_for(const struct domain *domain, double bytes);

#endif
