/* One plan at work: an inner iteration in its own precision takes turns with reliable updates in double,
 * until each column of a problem is solved or it is clear that this plan cannot solve it. */
#ifndef SOLVERS_STAGE_H
#define SOLVERS_STAGE_H

#include "solvers/equations.h"

/* All zero, it holds nothing. */
struct stage {
    struct plan plan;
    struct pool pool;
    struct inner_parts parts;
    struct equations equations;
};

/* Collective. It first sets up the plan's null space, if that is not ready. `exact` must outlive the stage.
 * Destroy the stage even if this fails. */
int stage_create(struct stage *stage, const struct fermion *exact, const struct plan *plan);
void stage_destroy(struct stage *stage);

/* Collective. Improves x until every listed column has a verdict, or the problem's forecast favours
 * multigrid. Only the machine or a cancellation can make this fail. */
int stage_run(struct stage *stage, struct problem *problem, const struct columns *columns);

#endif
