#include "solvers/forecast.h"

#include <math.h>

/* A narrow batch pays 1 + NARROWNESS / width times as much for a column as a wide one. */
#define NARROWNESS 1.0

/* A GPU's times are in the sites that BiCGStab would get through meanwhile. Its iteration has launches and
 * waits that no lattice shortens, and multigrid's has more. The coarse inverses of a set-up are serial, and
 * take as long on a small lattice as on a large one. These are estimates for an H100, from counts. */
#define KRYLOV_LATENCY 8e4
#define MULTIGRID_LATENCY 3.7e5
#define SERIAL_SETUP 1e9

struct multigrid_costs multigrid_costs(bool on_gpu, int local_sites)
{
    if (!on_gpu)
        return (struct multigrid_costs){.setup = 1400, .coarsening = 200, .decade = 8.5};
    const double sites = local_sites, iteration = sites + KRYLOV_LATENCY;
    return (struct multigrid_costs){.setup = (900 * sites + SERIAL_SETUP) / iteration,
                                    .coarsening = (130 * sites + SERIAL_SETUP / 7) / iteration,
                                    .decade = 7 * (sites + MULTIGRID_LATENCY) / iteration};
}

/* A source's rough parts fall quickly at any mass, so the first iterations say nothing. */
enum { FIRST_JUDGEMENT = 32 };

bool forecast_favours_multigrid(struct forecast *forecast, int iterations, double residual)
{
    struct forecast *f = forecast;
    if (f->samples == MAX_SAMPLES) {
        f->samples /= 2;
        for (int n = 0; n < f->samples; n++) {
            f->iterations[n] = f->iterations[2 * n + 1];
            f->log_residual[n] = f->log_residual[2 * n + 1];
        }
    }
    const int now = f->samples++;
    f->iterations[now] = iterations;
    f->log_residual[now] = fmin(log10(residual), now ? f->log_residual[now - 1] : INFINITY);
    int then = 0;
    while (2 * f->iterations[then] < iterations)
        then++;
    if (iterations < FIRST_JUDGEMENT || then == now)
        return false;

    /* The rate over the later half; but a plateau mostly ends, so at most five times the iterations
     * so far. */
    const double decades = f->log_residual[now] - log10(f->tolerance),
                 batches = (double)f->columns / f->width;
    const double rate = (f->log_residual[then] - f->log_residual[now]) / (iterations - f->iterations[then]);
    f->remaining = fmin(decades / rate, 5.0 * iterations);
    f->krylov_cost = f->remaining + (batches - 1) * (iterations + f->remaining);
    f->multigrid_cost = (f->has_setup ? f->costs.coarsening : f->costs.setup) / (f->width + NARROWNESS) +
                        f->costs.decade * (decades - (batches - 1) * log10(f->tolerance));
    return f->krylov_cost > f->multigrid_cost;
}
