/* A batch of a solve's columns, and its judging with the workshop's operator. */
#ifndef JOB_TASKS_SOLVE_BATCH_AUDIT_H
#define JOB_TASKS_SOLVE_BATCH_AUDIT_H

#include "job/tasks/solve/solve_spec.h"
#include "job/workshop/workshop.h"
#include "solvers/audit.h"

struct batch {
    const struct task *solve;
    struct column_range columns;
    struct loan source, solution;
};

/* As wide as the workshop's batches are. The second call is for a batch whose solution has not changed. */
struct batch borrow_batch(const struct workshop *w, const struct task *solve, int first);
void end_batch(struct batch *batch);

struct leniency {
    double epsilon;   /* see struct audit */
    bool takes_slack; /* see struct solve_spec */
};

/* Collective. */
int audit_batch(struct workshop *w, const struct batch *batch, struct leniency leniency,
                struct audit_finding *findings);

/* With no allowance for rounding on the whole lattice. */
bool all_pass(const struct audit_finding *findings, int count, double tolerance);

/* Collective, after a batch was solved for. Chroma's RsdToleranceFactor lets it pass if it meets so much
 * looser a tolerance. */
void forgive_near_miss(struct workshop *w, const struct batch *batch);

#endif
