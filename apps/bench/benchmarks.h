/* The benchmarks. Each is collective, verifies what it has timed, and leaves a failure in the context's
 * status. */
#ifndef APPS_BENCH_BENCHMARKS_H
#define APPS_BENCH_BENCHMARKS_H

#include "apps/bench/measure.h"

struct bench_setting {
    qv_precision precision;
    int columns;
    int link_reals; /* 12 or 18 */
    double seconds; /* for each timing */
    qv_method method;
    const char *gauge_path; /* NULL: random links */
    qv_action action;
};

struct bench_row {
    const char *name;
    struct rate rate;
    double sites; /* in one call: output sites, times columns, times applications or iterations */
    double error; /* relative: what the verification found */
    int iterations;
};

/* The bare hop with parities alternating, and the even-odd clover operator. */
int bench_dslash(struct bench_row rows[2], const qv_operator *op, const qv_gauge *gauge,
                 const struct bench_setting *setting);

/* A whole solve to 1e-10 through quiver.h, with its reliable updates, per iteration. */
int bench_solve(struct bench_row *row, const qv_operator *op, const struct bench_setting *setting);

/* Links near 1 and spinors, from their site's global number. */
void fill_random_links(qv_gauge *gauge);
void random_spinor(dcomplex spinor[SPINOR], int64_t global_site, int column);

#endif
