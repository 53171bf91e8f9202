/* The passage between two levels. The finer is cut into blocks, the aggregates, which are the sites of the
 * coarser. The prolongator P has a column for each aggregate, chirality and null vector: that part of the
 * vector, made orthonormal to the others there. The restriction is R = P^+. Nothing here sends a message. */
#ifndef SOLVERS_MULTIGRID_AGGREGATES_H
#define SOLVERS_MULTIGRID_AGGREGATES_H

#include "solvers/multigrid/cells.h"
#include "solvers/multigrid/teams.h"

/* It points into itself, so it must not move. */
struct aggregates {
    struct pool pool;
    struct layout layout; /* of the coarser level, as is the space */
    struct space space;
    struct cell_tables cells; /* on a CPU */
    struct team_tables teams; /* on a GPU */
    struct field vectors;     /* P */
    struct view shares;       /* see struct aggregate_args */
};

/* The blocks must leave even extents. Failures are this rank's alone. Destroy the aggregates even if this
 * fails. */
void aggregates_create(struct aggregates *aggregates, struct space fine, enum precision precision,
                       const int block[4], int vectors);
void aggregates_destroy(struct aggregates *aggregates);

/* Makes P from the null vectors, which are the columns of `from`, and may lie in P's own memory. `room` is
 * like them, and is overwritten. */
void aggregates_set_vectors(struct aggregates *aggregates, const struct field *from, struct field *room);

/* coarse = R fine, over `part` of each aggregate. Sites that `fine` lacks count as zero. */
void restrict_field(const struct aggregates *aggregates, struct field *coarse, const struct field *fine,
                    int part, const struct columns *columns);

/* fine = P coarse, on the sites of `fine`. */
void prolong_field(const struct aggregates *aggregates, struct field *fine, const struct field *coarse,
                   const struct columns *columns);

#endif
