/* Makes the tables of struct teams, for a GPU. */
#ifndef SOLVERS_MULTIGRID_TEAMS_H
#define SOLVERS_MULTIGRID_TEAMS_H

#include "solvers/multigrid/aggregate_kernels.h"
#include "solvers/multigrid/membership.h"

struct team_tables {
    int shares; /* that a restriction needs at most, for each of a coarse site's spinors */
    struct teams of[2][WHOLE_AGGREGATE + 1]; /* by the finer level's parity, and the part of an aggregate */
};

/* `fine` is any field of the finer level. Failures are this rank's alone. */
void teams_create(struct team_tables *tables, struct pool *pool, const struct field *fine,
                  const struct space *coarse, const int block[4]);

#endif
