/* The options that multigrid shares with solvers, in the library's own terms. */
#ifndef API_MULTIGRID_H
#define API_MULTIGRID_H

#include "api/handles.h"

#define SCHWARZ_VALUES(schwarz) XYZT((schwarz).block), (schwarz).cycles, (schwarz).steps

/* These two leave the choices that depend on the lattice open. */
enum precision precision_of(const qv_context *context, qv_precision precision);
struct schwarz_plan schwarz_plan_of(qv_context *context, const qv_schwarz *given);

#endif
