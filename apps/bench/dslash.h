/* Times the operator's kernels. */
#ifndef APPS_BENCH_DSLASH_H
#define APPS_BENCH_DSLASH_H

#include "apps/bench/request.h"

/* The bare hop with parities alternating, and the even-odd clover operator. A failure is left in the
 * context's status. */
int bench_dslash(struct bench_row rows[2], const qv_operator *op, const qv_gauge *gauge,
                 const struct bench_setting *setting);

#endif
