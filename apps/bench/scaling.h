/* quiver-bench scaling: solves on the first 1, 2, 4, ... ranks of one launch, while the others sleep. */
#ifndef APPS_BENCH_SCALING_H
#define APPS_BENCH_SCALING_H

#include "apps/bench/request.h"
#include "apps/program.h"

/* Prints what it finds, and leaves a failure in the program's status. */
void run_scaling(struct program *program, const struct bench_request *request);

#endif
