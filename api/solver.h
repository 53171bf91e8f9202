/* What the options of a solver ask of each time slice. */
#ifndef API_SOLVER_H
#define API_SOLVER_H

#include "api/handles.h"

/* See struct problem, and solvers/slice_meter.h. */
double slice_bound_of(const qv_solver_options *options);
int slice_direction_of(const qv_solver_options *options, const qv_operator *op);

#endif
