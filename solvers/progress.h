/* Watches one column within one stage, and tells when it has stalled. */
#ifndef SOLVERS_PROGRESS_H
#define SOLVERS_PROGRESS_H

#include "solvers/problem.h"

struct progress {
    /* The norm of the residual that is being lowered, over the source's, and what it must fall to. That is
     * the whole residual and the tolerance, until only some time slices are left. */
    double residual, goal;
    bool is_on_slices;
    double start, best; /* residuals */
    int first_iteration, best_iteration;
    double patience; /* in iterations */
    double at_last_restart;
    int futile_restarts;
};

/* `longest_plateau` is 0, or the iterations for which a sound method's residual may not fall. */
struct progress progress_begin(int iterations, double longest_plateau);

/* The verdict on `residual`. A method that may crawl does not stall by being slow. */
enum verdict progress_judge(struct progress *progress, int iterations, int max_iterations, bool may_crawl);

/* The method goes on from `residual`, with or without what it has learnt. */
void progress_resume(struct progress *progress, bool restarts);

#endif
