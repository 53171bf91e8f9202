/* How one stage of a solve goes about it. */
#ifndef SOLVERS_PLAN_H
#define SOLVERS_PLAN_H

#include "solvers/eigen/deflation.h"
#include "solvers/multigrid/null_space.h"

enum method { CG, BICGSTAB, FLEXIBLE_GMRES };
enum preconditioning { NO_PRECONDITIONER, SCHWARZ, MULTIGRID };

struct plan {
    enum method method;
    enum preconditioning preconditioning; /* flexible GMRES has one, and the others none */
    struct schwarz_plan schwarz;          /* for SCHWARZ */
    struct null_space *null_space;        /* for MULTIGRID */
    bool is_deflated;                     /* only CG can be */
    struct deflation *deflation;

    bool is_on_square;        /* CG runs on the action's own square: see struct fermion_ops */
    bool is_folded;           /* CG runs on the folded form: see dslash/schur.h */
    enum precision precision; /* of the inner iteration */
    bool compress_links;
    int parity; /* of the sites that it works on. With a preconditioner, that is ODD. */
    int max_columns;

    /* What the problems are: */
    bool is_normal;        /* normal equations, which only CG takes */
    enum form normal_form; /* theirs */
    bool has_slices;       /* they may have a bound on the slices across the next */
    int slice_direction;
};

/* Its preconditioner's, or else its method's. */
const char *plan_name(const struct plan *plan);

/* The plan for the same problems with multigrid. */
struct plan plan_with_multigrid(struct plan plan, struct null_space *null_space);

/* Makes it the next safer plan, or returns false if there is none: a preconditioner gives way to BiCGStab in
 * single precision, then the precision rises, and last comes CG. */
bool plan_make_safer(struct plan *plan);

#endif
