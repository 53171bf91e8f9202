/* Makes the tables of struct cells, for a CPU. */
#ifndef SOLVERS_MULTIGRID_CELLS_H
#define SOLVERS_MULTIGRID_CELLS_H

#include "solvers/multigrid/aggregate_kernels.h"
#include "solvers/multigrid/membership.h"

struct cell_tables {
    int count;
    struct cells of[2][WHOLE_AGGREGATE + 1]; /* by the finer level's parity, and the part of an aggregate */
};

/* `fine` is any field of the finer level. Failures are this rank's alone. */
void cells_create(struct cell_tables *tables, struct pool *pool, const struct field *fine,
                  const struct layout *coarse, const int block[4]);

#endif
