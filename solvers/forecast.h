/* Whether multigrid would repay its set-up, judged from a Krylov method's residuals so far. It counts and
 * reads no clock, so all ranks and all runs decide alike. */
#ifndef SOLVERS_FORECAST_H
#define SOLVERS_FORECAST_H

#include "lib/device/target.h"

enum { MAX_SAMPLES = 64 };

/* In iterations of one column of a wide BiCGStab batch. */
struct multigrid_costs {
    double setup, coarsening; /* the second makes the coarse operators alone */
    double decade;            /* a tenfold fall of one column's residual */
};

/* What the costs depend on. It is the same on all ranks. */
struct machine {
    enum target target;
    bool is_gpu;
    /* For a GPU: */
    int local_sites;
    enum { NO_MESSAGES, QUEUED_MESSAGES, MESSAGES_BY_HOST } messages;
};

struct multigrid_costs multigrid_costs(const struct machine *machine);

struct forecast {
    double tolerance;
    int width, columns; /* of a batch, and in all batches that are yet to come, with this one */
    bool has_setup;
    struct multigrid_costs costs;
    int samples;
    int iterations[MAX_SAMPLES];
    double log_residual[MAX_SAMPLES];
    /* After the latest sample, in iterations of this batch: */
    double remaining;                   /* for one batch */
    double krylov_cost, multigrid_cost; /* for all of them */
};

/* Takes the batch's typical residual after so many iterations. Returns whether multigrid is now
 * the cheaper. */
bool forecast_favours_multigrid(struct forecast *forecast, int iterations, double residual);

#endif
