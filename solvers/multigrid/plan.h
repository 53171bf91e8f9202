/* Multigrid's parameters, and their choice from the local lattice. */
#ifndef SOLVERS_MULTIGRID_PLAN_H
#define SOLVERS_MULTIGRID_PLAN_H

#include "solvers/schwarz/plan.h"

enum { MAX_LEVELS = 3 };

enum smoother { SMOOTHER_AUTO, SMOOTHER_GAUSS_SEIDEL, SMOOTHER_SCHWARZ };

/* Zeros are left to multigrid_complete_plan, but for the precision. */
struct multigrid_plan {
    enum precision precision; /* of the finest level, and of all matrices: single or half */
    int levels, vectors;
    int block[MAX_LEVELS - 1][4];
    int setup_rounds;
    enum smoother smoother; /* of the finest level */
    int sweeps;             /* of Gauss-Seidel */
    struct schwarz_plan schwarz;
    double coarse_tolerance;
};

/* Fills in what is not given, or BAD_INPUT with a value that would work. */
int multigrid_complete_plan(struct multigrid_plan *plan, const struct domain *domain, struct status *status);

#endif
