/* quiver-bench dslash and solve: rates on one set of ranks, against the memory limit. */
#ifndef APPS_BENCH_RATES_H
#define APPS_BENCH_RATES_H

#include "apps/bench/request.h"
#include "apps/program.h"

/* Prints what it finds, and leaves a failure in the program's status. */
void run_rates(struct program *program, const struct bench_request *request);

#endif
