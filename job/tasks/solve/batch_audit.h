/* Judges a batch of a solve's columns, with the workshop's operator and fields. All that takes the workshop
 * is collective. */
#ifndef JOB_TASKS_SOLVE_BATCH_AUDIT_H
#define JOB_TASKS_SOLVE_BATCH_AUDIT_H

#include "job/tasks/solve/solve_spec.h"
#include "job/workshop/workshop.h"
#include "solvers/audit.h"

struct leniency {
    double epsilon;   /* see struct audit */
    bool takes_slack; /* see struct solve_spec */
};

/* Judges the batch of the solve's propagator that begins at column `first`. */
int audit_batch(struct workshop *w, const struct task *solve, int first, struct leniency leniency,
                struct audit_finding *findings);

/* With no allowance for rounding on the whole lattice. */
bool all_pass(const struct audit_finding *findings, int count, double tolerance);

/* After a batch was solved for. Chroma's RsdToleranceFactor lets it pass if it meets so much looser a
 * tolerance. */
void forgive_near_miss(struct workshop *w, const struct task *task);

#endif
