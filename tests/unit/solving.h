/* Solves on a rig, with the reference as the judge. */
#ifndef TESTS_SOLVING_H
#define TESTS_SOLVING_H

#include "solvers/ladder.h"
#include "tests/unit/rig.h"

/* Both methods in each precision. */
enum { PLANS = 2 * PRECISIONS };
struct plan numbered_plan(int number, int columns);

struct trial {
    struct plan plan;
    const spinor *const *sources; /* plan.max_columns of them; NULL is zero */
    const spinor *const *guesses; /* or NULL */
    double tolerance;             /* 0: 1e-11 */
    int max_iterations;           /* 0: 10000 */

    int code;
    struct column_result result[MAX_COLUMNS];
    spinor *solutions[MAX_COLUMNS];
    long global_sums;
};

/* Solves with the rig's operator, and leaves any failure in its status. */
void trial_run(struct trial *trial, struct rig *rig);

/* Asserts success, and that the reference finds the residuals that the solver states. */
void trial_confirm(const struct trial *trial, const struct rig *rig, const struct reference *reference);

void trial_release(struct trial *trial);

/* Boxes in a row along t; one rank sends those halos to itself. */
struct grid_request row_of(int x, int y, int z, int t);

/* Fills in what its plan leaves open. */
void complete_null_space(struct null_space *space, struct rig *rig);

#endif
