/* The Schwarz method's parameters, and their choice from the local lattice. */
#ifndef SOLVERS_SCHWARZ_PLAN_H
#define SOLVERS_SCHWARZ_PLAN_H

#include "comms/domain.h"

/* Zeros are left to schwarz_complete_plan. */
struct schwarz_plan {
    int block[4];
    int cycles, steps; /* over both colours, and in a block */
};

/* Fills in what is not given, or BAD_INPUT with a block that would work. */
int schwarz_complete_plan(struct schwarz_plan *plan, const struct domain *domain, struct status *status);

#endif
