/* The fields that benchmarks work on. Random ones depend on a site's global number, and so not on the ranks.
 */
#ifndef APPS_BENCH_RANDOM_FIELDS_H
#define APPS_BENCH_RANDOM_FIELDS_H

#include "apps/bench/request.h"

/* On the links of the setting's file, or on random ones near 1. Destroy both handles even if this fails. */
int bench_operator(qv_context *context, const struct bench_setting *setting, qv_gauge **gauge,
                   qv_operator **op);

void random_quark(dcomplex *quark, int record, int64_t global_site, int column);

#endif
