#include "solvers/forecast.h"

#include <math.h>

/* A narrow batch pays 1 + NARROWNESS / width times as much for a column as a wide one. */
#define NARROWNESS 1.0

/* Measured on 16^3x32. NEON has not been, and is taken to be like AVX2. */
static struct multigrid_costs costs_on_cpu(enum target target)
{
    if (target == TARGET_AVX2 || target == TARGET_NEON)
        return (struct multigrid_costs){.setup = 1700, .coarsening = 240, .decade = 11};
    return (struct multigrid_costs){.setup = 1400, .coarsening = 200, .decade = 8.5};
}

/* What no lattice shortens on a GPU: the seconds that an iteration spends on launches, waits and the latency
 * of messages. These are estimates for an H100, from the counts and the times of docs/scaling.md. */
static const struct {
    double bicgstab, multigrid;
} latencies[] = {[NO_MESSAGES] = {.bicgstab = 25e-6, .multigrid = 0.7e-3},
                 [QUEUED_MESSAGES] = {.bicgstab = 140e-6, .multigrid = 3.6e-3},
                 [MESSAGES_BY_HOST] = {.bicgstab = 270e-6, .multigrid = 6e-3}};

/* Of BiCGStab on a GPU, for one site in an iteration of a wide batch. */
#define SITE_SECONDS 7e-9
#define WIDE_BATCH 12

/* The launches of these, in outer iterations of multigrid. */
#define SETUP_LAUNCHES 30
#define COARSENING_LAUNCHES 4
#define ITERATIONS_PER_DECADE 1.9

struct multigrid_costs multigrid_costs(const struct machine *machine)
{
    if (!machine->is_gpu)
        return costs_on_cpu(machine->target);
    const double work = machine->local_sites * SITE_SECONDS, latency = latencies[machine->messages].multigrid;
    const double iteration = work + latencies[machine->messages].bicgstab;
    return (struct multigrid_costs){.setup = (900 * work + WIDE_BATCH * SETUP_LAUNCHES * latency) / iteration,
                                    .coarsening =
                                        (130 * work + WIDE_BATCH * COARSENING_LAUNCHES * latency) / iteration,
                                    .decade = (7 * work + ITERATIONS_PER_DECADE * latency) / iteration};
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
