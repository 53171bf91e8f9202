/* The passage between two levels. The finer is cut into blocks, the aggregates, which are the sites of the
 * coarser. The prolongator P has a column for each aggregate, chirality and null vector: that part of the
 * vector, made orthonormal to the others there. The restriction is R = P^+. Nothing here sends a message. */
#ifndef SOLVERS_MULTIGRID_AGGREGATES_H
#define SOLVERS_MULTIGRID_AGGREGATES_H

#include "dslash/coarse/coarse.h"
#include "solvers/multigrid/aggregate_kernels.h"

enum { VECTORS_PER_SPINOR = SPINOR / 2 };

/* The sites of an aggregate that a restriction takes: those whose neighbour in a direction is outside, or
 * all. */
enum { WHOLE_AGGREGATE = DIRECTIONS };

/* Arrays of two are by the finer level's parity. It points into itself, so it must not move. */
struct aggregates {
    struct pool pool;
    struct layout layout; /* of the coarser level */
    int block[4], spinors, cell_count;
    struct cells cells[2][WHOLE_AGGREGATE + 1];
    struct field vectors[2]; /* P */
    struct field shares;
};

/* `model` is a field of the finer level, whose sites have `fine_spinors`, or 0 if it is the finest. The
 * blocks must leave even extents. Failures are this rank's alone. Destroy the aggregates even if
 * this fails. */
void aggregates_create(struct aggregates *aggregates, const struct field *model, int fine_spinors,
                       const int block[4], int vectors);
void aggregates_destroy(struct aggregates *aggregates);

/* Makes P from the null vectors, which are the columns of `even` and `odd`. `even` may be P's own. `room` is
 * like them, and is overwritten. */
void aggregates_set_vectors(struct aggregates *aggregates, const struct field *even, const struct field *odd,
                            struct field room[2]);

/* coarse = R (even, odd), over `part` of each aggregate. A NULL `even` is zero. */
void restrict_field(const struct aggregates *aggregates, struct field coarse[2], const struct field *even,
                    const struct field *odd, int part, const struct columns *columns);

/* fine = one parity of P coarse */
void prolong_field(const struct aggregates *aggregates, struct field *fine, int parity,
                   const struct field coarse[2], const struct columns *columns);

#endif
