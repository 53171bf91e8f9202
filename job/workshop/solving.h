/* What a solve holds, and the next on the same links may take over. */
#ifndef JOB_WORKSHOP_SOLVING_H
#define JOB_WORKSHOP_SOLVING_H

#include "job/report/report.h"
#include "solvers/solver.h"

/* It points into itself, so it must not move. All zero, it holds nothing. */
struct solving {
    struct null_space null_space;
    bool has_null_space;         /* its plan, that is; the first solver that needs the vectors finds them */
    struct pool pool;            /* of the model */
    const struct fermion *model; /* the operator that holds the links, at the mass of an earlier solve */
    struct pool mass_pool;
    const struct fermion *fermion; /* at the mass of this one */
    struct solver solver;
    bool has_solver;

    int width;               /* of a batch */
    bool is_streaming;       /* the solutions under way are lost at a stop */
    double first_residual;   /* of the batch under way */
    bool only_revisits;      /* the batch under way was solved by an earlier run, so that it is no progress */
    struct history *history; /* takes the monitor's news, unless it is NULL */
};

/* Each releases more than the one before. */
void solving_release_solver(struct solving *solving);
void solving_keep_links(struct solving *solving);
void solving_keep_null_space_alone(struct solving *solving);
void solving_release(struct solving *solving);

#endif
