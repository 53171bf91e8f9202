/* One method in one precision, with reliable updates: it solves a problem, or finds out that it cannot. */
#ifndef SOLVERS_STAGE_H
#define SOLVERS_STAGE_H

#include "solvers/flexible.h"
#include "solvers/krylov/krylov.h"
#include "solvers/problem.h"
#include "solvers/slice_meter.h"

struct stage_plan {
    const struct krylov_method *method; /* NULL: flexible GMRES, on the odd sites */
    enum precision precision;
    bool compress_links;
    int parity; /* of the sites that the Krylov method works on */
    int max_columns;
    struct null_space *space; /* of multigrid; NULL is Schwarz */
    struct schwarz_plan schwarz;
    bool normal;           /* the problems are normal equations, for CG */
    enum form normal_form; /* theirs */
    bool has_slices;       /* the problems may have a bound on the slices across the next */
    int slice_direction;
};

const char *stage_method_name(const struct stage_plan *plan);

struct stage {
    struct stage_plan plan;
    struct pool pool;
    struct dirac inner;
    struct krylov krylov;
    struct flexible flexible;
    struct hopper exact;
    struct field residual[2]; /* with the Krylov operator's parts, as is the last */
    struct schur exact_schur; /* these two for CG only */
    struct field normal_residual[2];
    struct slice_meter meter;
};

/* Collective. `exact` must outlive the stage. Destroy the stage even if this fails. */
int stage_create(struct stage *stage, const struct dirac *exact, const struct stage_plan *plan);
void stage_destroy(struct stage *stage);

/* Collective. Improves x until every listed column has a verdict. Only the machine can make this fail. */
int stage_run(struct stage *stage, struct problem *problem, const struct columns *columns);

#endif
