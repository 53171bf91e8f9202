/* Solves a problem to a true residual. Columns that stall move up a precision, and at last to CG
 * in double. */
#ifndef SOLVERS_SOLVER_H
#define SOLVERS_SOLVER_H

#include "solvers/stage.h"

struct solver {
    const struct dirac *exact;
    struct stage_plan plan; /* of the first stage; the later ones are made when they are needed */
    struct stage first;
    bool has_first, has_two_rows; /* the second is about its links */
    bool is_counted;
    int generation; /* of the null space that it was made from */
    /* The caller may set these: a null space to change over to if it pays, and the columns that are still to
     * be solved. */
    struct null_space *candidate;
    int expected_columns;
};

/* Collective. Sets up the plan's null space if that is not ready. `exact` and the null space must outlive the
 * solver. Destroy the solver even if this fails. */
int solver_create(struct solver *solver, const struct dirac *exact, const struct stage_plan *plan);
void solver_destroy(struct solver *solver);

/* Collective. Between problem_begin and problem_finish: improves x until the listed columns have verdicts. */
int solver_improve(struct solver *solver, struct problem *problem, const struct columns *columns);

/* Collective. For a dry run, in place of that: takes the memory of all that a solve may come to, which is the
 * candidate's multigrid and the safer stages. */
int solver_count_memory(struct solver *solver);

#endif
