/* Times solves. */
#ifndef APPS_BENCH_SOLVE_H
#define APPS_BENCH_SOLVE_H

#include "apps/bench/request.h"

/* A whole solve to 1e-10 through quiver.h, with its reliable updates, per iteration. A failure is left in the
 * context's status. */
int bench_solve(struct bench_row *row, const qv_operator *op, const struct bench_setting *setting);

#endif
