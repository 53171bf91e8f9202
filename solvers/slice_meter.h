/* Judges a solution of N x = b on each time slice. A heavy quark's solution falls by many orders of
 * magnitude, and a residual r over the whole lattice says nothing of its tail. Slice t passes if
 *
 *   |r|_t <= bound |x|_t + epsilon |N| (|x|_(t-1) + |x|_t + |x|_(t+1)) + 1e-200 |b|
 *
 * The second term is what rounding x to a relative epsilon leaves in r, since a solution may vanish on a
 * slice; a neighbour beyond a closed boundary is left out, and long links add their own. The third ends a
 * tail whose square no double can hold. The two slices that an open boundary cuts off pass. */
#ifndef SOLVERS_SLICE_METER_H
#define SOLVERS_SLICE_METER_H

#include "dslash/schur.h"
#include "lib/fields/slices.h"

struct slice_meter {
    const struct fermion *exact;
    struct slices slices;
    /* The latest measurement. Norms are by [column][slice], over |b|, and lie one behind the other. */
    enum form form;
    int parity; /* of an even-odd form */
    double source_norm[MAX_COLUMNS];
    double *residual, *solution[2];
    bool *is_open; /* [column][slice]: see struct slice_finding */
};

/* Failures are this rank's alone, to be agreed on by the caller. */
void slice_meter_create(struct slice_meter *meter, struct pool *pool, const struct fermion *exact,
                        int direction, int max_columns);

/* Collective. The residual is zero on the sites that its field lacks. The even-odd forms have their equations
 * on the others, but `x` must be complete. */
void slice_meter_measure(struct slice_meter *meter, enum form form, const struct field *residual,
                         const struct field *x, const double *source_norm, const struct columns *columns);

/* A slice is settled if it passes with a residual near its rounding level. No correction could lower that,
 * and it would swamp the tail's, so a solver goes on with the residual on the other, open slices alone. */
struct slice_finding {
    int misses;
    double excess;                          /* the largest residual of a slice, over what it may be */
    double open_residual, settled_residual; /* over |b|, as is the last */
    double solution;
};

/* Of a column that was just measured. It also sets `is_open`. */
struct slice_finding slice_meter_judge(struct slice_meter *meter, int column, double bound, double epsilon);

#endif
