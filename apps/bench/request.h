/* What a benchmark is asked, and the rows that it answers with. Each benchmark is collective, and verifies
 * what it has timed. */
#ifndef APPS_BENCH_REQUEST_H
#define APPS_BENCH_REQUEST_H

#include "apps/bench/measure.h"

enum bench_action { BENCH_CLOVER, BENCH_HISQ, BENCH_MOBIUS };

struct bench_setting {
    enum bench_action quarks;
    qv_precision precision;
    int columns;
    int link_reals; /* 18, or those of a compressed link */
    double tolerance;
    double seconds; /* for each timing */
    qv_method method;
    const char *gauge_path; /* NULL: random links */
    qv_action action;       /* its mass serves all quarks */
    int slices;             /* of a fifth dimension, or 1 */
    bool point_source, once;
    bool shifted; /* the columns are shifts of one source */
};

static inline enum precision bench_precision(const struct bench_setting *setting)
{
    static const enum precision own[] = {[QV_DOUBLE] = DOUBLE, [QV_SINGLE] = SINGLE, [QV_HALF] = HALF};
    return own[setting->precision];
}

struct bench_request {
    enum { BENCH_DSLASH, BENCH_SOLVE, BENCH_SCALING } kind;
    enum { AS_TABLE, AS_JSON, AS_CSV } format;
    qv_context_options context;
    struct bench_setting setting;
    int shifts;               /* 0, or for solve */
    int local[4], from_ranks; /* for scaling */
};

struct bench_row {
    const char *name;
    struct rate rate;
    double sites; /* in one call: output sites, times columns, times applications or iterations */
    double error; /* relative: what the verification found */
    int iterations;
    struct activity traffic; /* of a solve */
    double first_seconds;    /* to make the solver and solve once */
    double copy_seconds;     /* to import the sources and export the solutions */
    long long hops;
};

#endif
