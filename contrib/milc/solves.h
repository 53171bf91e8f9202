/* MILC's solves on one parity, to what its control structures ask. Both are collective, and end the run at a
 * miss, unless that is at the rounding level or the user has chosen to go on. */
#ifndef QUIVER_MILC_SOLVES_H
#define QUIVER_MILC_SOLVES_H

#include "context.h"

/* The worst of all columns that have been added to it. It starts as zero. */
struct outcome {
    double resid, relresid; /* see batch.h */
    int most_iterations, all_iterations;
    bool has_missed;
};

struct request {
    const qv_operator *massless;
    int parity; /* EVEN or ODD */
    int count;  /* of solutions: from 1 to QV_MAX_COLUMNS */
    su3_vector **sources, **solutions;
    const quark_invert_control *qic;
};

/* One qic and one outcome for all sources. The solutions are guesses on entry. */
void quiver_solve_sources(const struct request *request, double mass, struct outcome *outcome);

/* One source, and a shift, a qic and an outcome for each solution. `first` is the qic by which MILC stops all
 * masses, and which holds too. */
void quiver_solve_masses(const struct request *request, const ks_param *ksp,
                         const quark_invert_control *first, struct outcome *outcomes);

#endif
