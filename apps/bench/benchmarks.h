/* The benchmarks. Each is collective, verifies what it has timed, and leaves a failure in the context's
 * status. */
#ifndef APPS_BENCH_BENCHMARKS_H
#define APPS_BENCH_BENCHMARKS_H

#include "apps/bench/measure.h"
#include "apps/program.h"

struct bench_setting {
    qv_precision precision;
    int columns;
    int link_reals; /* 12 or 18 */
    double seconds; /* for each timing */
    qv_method method;
    const char *gauge_path; /* NULL: random links */
    qv_action action;
    bool point_source, once;
    bool shifted; /* the columns are shifts of one source */
};

static inline const char *bench_precision(const struct bench_setting *setting)
{
    return precision_name(setting->precision - QV_DOUBLE);
}

struct bench_request {
    enum { BENCH_DSLASH, BENCH_SOLVE, BENCH_SCALING } kind;
    enum { AS_TABLE, AS_JSON, AS_CSV } format;
    qv_context_options context;
    struct bench_setting setting;
    int shifts;               /* 0, or for solve */
    int local[4], from_ranks; /* for scaling */
};

/* These two print what they find, and leave a failure in the program's status. */
void run_rates(struct program *program, const struct bench_request *request);
void run_scaling(struct program *program, const struct bench_request *request);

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

/* The bare hop with parities alternating, and the even-odd clover operator. */
int bench_dslash(struct bench_row rows[2], const qv_operator *op, const qv_gauge *gauge,
                 const struct bench_setting *setting);

/* A whole solve to 1e-10 through quiver.h, with its reliable updates, per iteration. */
int bench_solve(struct bench_row *row, const qv_operator *op, const struct bench_setting *setting);

/* On the setting's links. Destroy both handles even if this fails. */
int bench_operator(qv_context *context, const struct bench_setting *setting, qv_gauge **gauge,
                   qv_operator **op);

/* Links near 1 and spinors, from their site's global number. */
void fill_random_links(qv_gauge *gauge);
void random_spinor(dcomplex spinor[SPINOR], int64_t global_site, int column);

#endif
