/* Fills the structs in which quiver.h gives results. Reports of jobs are made from the same ones. */
#ifndef API_RESULTS_H
#define API_RESULTS_H

#include "api/quiver.h"
#include "comms/context.h"
#include "solvers/problem.h"

/* Its strings live as long as the context. */
qv_context_info info_of_context(const struct context *context);

qv_result result_of_column(const struct column_result *result);

#endif
