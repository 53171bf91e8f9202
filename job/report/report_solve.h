/* A solve in the report. */
#ifndef JOB_REPORT_REPORT_SOLVE_H
#define JOB_REPORT_REPORT_SOLVE_H

#include "job/job.h"

struct wall_correlators;

enum { HISTORY = 128 };

/* The slowest column's residual in the course of a solve, at every `stride`-th look. */
struct history {
    int count, stride, looks;
    int iterations[HISTORY];
    double residual[HISTORY];
};

/* What the solve of a propagator gave. */
struct solve_summary {
    char solver[160];
    qv_result result[SPINOR]; /* QV_UNSOLVED in the columns that need no solve */
    struct history history;   /* of the first batch */
    double seconds, flops;    /* of all ranks */
    struct activity traffic;  /* of a rank; the times are the longest of any */
    qv_transport transport;
    bool is_on_gpu;
    struct wall_correlators *wall_correlators; /* NULL, or of domain-wall quarks */
};

static inline double gflops_of(const struct solve_summary *summary)
{
    return summary->seconds ? 1e-9 * summary->flops / summary->seconds : 0;
}

/* The entry may be NULL. Returns the element of the columns, which gets the name `list_name`. */
xmlNode *report_solve(xmlNode *entry, const char *list_name, const struct solve_summary *summary);

#endif
