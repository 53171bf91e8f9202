/* A solver for one operator, as the library's callers and jobs ask for one. It chooses a plan, and solves
 * batches to a true residual. */
#ifndef SOLVERS_SOLVER_H
#define SOLVERS_SOLVER_H

#include "solvers/ladder.h"

enum wanted_method { ANY_METHOD, WANTS_CG, WANTS_BICGSTAB, WANTS_SCHWARZ, WANTS_MULTIGRID };

/* N x = b, N^+ N x = b, or (N^+ N + shift) x = b for one source and several shifts. */
enum equation_kind { PLAIN_EQUATIONS, NORMAL_EQUATIONS, SHIFTED_EQUATIONS };

struct solver_options {
    enum equation_kind equations;
    enum form form;        /* of N */
    bool is_on_even_sites; /* its even-odd form; only for an action with a square (struct fermion_ops) */
    double tolerance;
    double slice_bound; /* see struct problem; for plain equations only */
    int slice_direction;
    int max_iterations;
    bool uses_guess;

    enum wanted_method method;
    enum precision precision;
    bool insists_on_precision; /* or else a given null space or a light mass has the say */
    struct schwarz_plan schwarz;
    struct null_space *null_space;       /* the caller's; NULL: the solver makes its own if it needs one */
    const struct eigenspace *eigenspace; /* NULL, or it deflates CG */
    int max_columns;
    int64_t expected_columns; /* in all solves; it helps ANY_METHOD to choose */

    int (*monitor)(void *user, int iterations, double residual); /* see struct problem */
    void *monitor_user;
};

/* It points into itself, so it must not move. All zero, it holds nothing. */
struct solver {
    struct solver_options options;
    struct pool pool;
    struct ladder ladder;
    struct two_step *two_step; /* NULL, or it solves the normal equations without CG */
    struct shifts *shifts;     /* NULL, or it makes a start for all shifts at once */
    struct null_space own_null_space;
    struct problem problem; /* the latest, with its results */
    char description[160];  /* of the method, for reports */
};

/* The precision of an inner iteration where none is asked for. */
enum precision default_precision(const struct device *device);

/* The form and the parity of an eigenspace that serves such a solver. A failure is this rank's alone. */
struct eigenspace_plan eigenspace_plan_for(const struct solver_options *options, const struct fermion *exact);

/* Collective. `exact`, and a given null space or eigenspace, must outlive the solver. Destroy it even if this
 * fails. */
int solver_create(struct solver *solver, const struct fermion *exact, const struct solver_options *given);
void solver_destroy(struct solver *solver);

/* Forgets the last solve, and returns the next one's problem, in which the caller may set shifts and
 * tolerances. The fields must last until it is solved. */
struct problem *solver_pose(struct solver *solver, struct field *x, const struct field *b);

/* Collective. Solves the first `count` columns of that problem. A dry run only takes the memory for it. */
int solver_solve(struct solver *solver, int count);

#endif
