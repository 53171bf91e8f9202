#include "solvers/progress.h"

#include <math.h>

/* A column has stalled after this many restarts in a row that gained less than a factor of 2; or after
 * PATIENCE iterations without a new best residual, if that is longer than it took to get there. */
enum { FUTILE_RESTARTS = 3, PATIENCE = 500 };

struct progress progress_begin(int iterations, double longest_plateau)
{
    return (struct progress){.start = INFINITY,
                             .best = INFINITY,
                             .first_iteration = iterations,
                             .best_iteration = iterations,
                             .patience = fmax(PATIENCE, longest_plateau),
                             .at_last_restart = INFINITY};
}

/* Whether, after a fair share of the iterations, the mean rate so far would not reach the goal within the
 * rest. */
static bool is_crawling(const struct progress *progress, int iterations, int max_iterations)
{
    const double spent = iterations - progress->first_iteration, left = max_iterations - iterations;
    return spent > PATIENCE && spent > max_iterations / 20.0 &&
           left * log(progress->start / progress->best) < spent * log(progress->best / progress->goal);
}

enum verdict progress_judge(struct progress *progress, int iterations, int max_iterations, bool may_crawl)
{
    if (progress->residual <= progress->goal)
        return CONVERGED;
    if (iterations >= max_iterations)
        return OUT_OF_ITERATIONS;
    if (progress->residual < 0.99 * progress->best) {
        progress->best = progress->residual;
        progress->best_iteration = iterations;
    }
    if (!may_crawl && is_crawling(progress, iterations, max_iterations))
        return STALLED;
    const int waited = iterations - progress->best_iteration;
    const bool stagnant =
        waited > progress->patience && waited > progress->best_iteration - progress->first_iteration;
    const bool diverged = !(progress->residual < 1e6 * progress->best);
    return stagnant || diverged || progress->futile_restarts >= FUTILE_RESTARTS ? STALLED : UNDECIDED;
}

void progress_resume(struct progress *progress, bool restarts)
{
    if (progress->residual < 0.5 * progress->at_last_restart) {
        progress->futile_restarts = 0;
        progress->at_last_restart = progress->residual;
    } else if (restarts) {
        progress->futile_restarts++;
    }
}
