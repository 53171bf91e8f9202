/* A plain Wilson hop, against which the kernel is verified. */
#ifndef APPS_BENCH_PLAIN_HOP_H
#define APPS_BENCH_PLAIN_HOP_H
#include "comms/host_gauge.h"
#include "dslash/wilson/action.h"
#include "lib/device/record_sizes.h"

/* out += (K v)(site), where v is column 0 of the random field (apps/bench/random_fields.h). */
void plain_hop(dcomplex out[SPINOR], const struct host_gauge *gauge, const struct action *action, int site);

#endif
