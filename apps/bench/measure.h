/* Timing for the benchmarks. Everything is collective, and rates are those of one rank. */
#ifndef APPS_BENCH_MEASURE_H
#define APPS_BENCH_MEASURE_H

#include "api/handles.h"

/* One call of a piece of work. */
struct rate {
    double seconds, flops, bytes;
};

/* After a warm-up of a third of `seconds`, the median of several rounds that fill the rest. */
struct rate measure_rate(qv_context *context, double seconds, void (*work)(void *), void *argument);

/* Bytes per second: the better of reading and copying fields that are far larger than the caches. */
double measure_memory_limit(qv_context *context, double seconds);

#endif
