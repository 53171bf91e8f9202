/* Takes a problem through the stages that it needs, one in memory at a time. The first stage may go over to
 * multigrid for good, if that pays. Columns that stall in it climb through ever safer plans, up to CG in
 * double precision. */
#ifndef SOLVERS_LADDER_H
#define SOLVERS_LADDER_H

#include "solvers/stage.h"

struct ladder {
    const struct fermion *exact;
    struct plan plan; /* of the first stage */
    struct stage first;
    bool has_first;
    int link_reals; /* of its operator */
    int generation; /* of the null space that it was made from */
    bool is_counted;

    /* The caller may set these: a null space to change over to, and the columns that are still to be solved.
     */
    struct null_space *candidate;
    int expected_columns;
};

/* Collective. Makes the first stage. `exact` and any null space must outlive the ladder. Destroy it even if
 * this fails. */
int ladder_create(struct ladder *ladder, const struct fermion *exact, const struct plan *plan);
void ladder_destroy(struct ladder *ladder);

/* Collective. Between problem_begin and problem_finish: improves x until the listed columns have verdicts. */
int ladder_improve(struct ladder *ladder, struct problem *problem, const struct columns *columns);

/* Collective. For a dry run, in place of that: takes the memory of all that a solve may come to, which is the
 * candidate's multigrid and the safer stages. */
int ladder_count_memory(struct ladder *ladder);

#endif
