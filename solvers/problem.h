/* A solve under way: its equations, sources and results. */
#ifndef SOLVERS_PROBLEM_H
#define SOLVERS_PROBLEM_H

#include "dslash/schur.h"
#include "solvers/forecast.h"

enum verdict { UNDECIDED, CONVERGED, STALLED, OUT_OF_ITERATIONS };

struct column_result {
    enum verdict verdict;
    int iterations, updates;
    double residual;   /* the true one, over the source's norm */
    int missed_slices; /* once that meets the tolerance */
};

/* N x = b, or (N^+ N + shift) x = b for a solver of the normal equations, where N is the operator in `form`.
 * The fields are in double precision. The even-odd forms are those of one parity:
 * b needs no others, and those of x are overwritten. */
struct problem {
    struct field *x;
    const struct field *b; /* a single column serves all shifts */
    enum form form;
    bool is_on_even_sites; /* its even-odd form */
    double tolerance[MAX_COLUMNS], shift[MAX_COLUMNS];
    int max_iterations;
    double slice_bound; /* 0, or that of solvers/slice_meter.h; the stages must then be planned with slices */
    /* NULL, or called every few iterations with the largest count and residual among the running columns.
     * Nonzero cancels. */
    int (*monitor)(void *user, int iterations, double residual);
    void *monitor_user;
    /* NULL, or a Krylov stage stops, with its columns undecided, once that favours multigrid. */
    struct forecast *forecast;
    double source_norm[MAX_COLUMNS];
    struct column_result result[MAX_COLUMNS];
};

static inline int problem_parity(const struct problem *problem)
{
    return problem->is_on_even_sites ? EVEN : ODD;
}

/* Collective. Measures and checks the sources, and the guesses or else zeroes x. Takes the columns that need
 * no work, as their source is zero, off the list. */
int problem_begin(struct problem *problem, struct domain *domain, struct columns *columns, bool from_guess);

/* A cancellation reaches domain->cancels with the next global sum. The solver then adds what it has to x, and
 * returns problem_cancel. */
void problem_report(const struct problem *problem, struct domain *domain, int iterations, double residual);
int problem_cancel(struct domain *domain);

/* Collective. NOT_CONVERGED unless all of the first `count` columns have. */
int problem_finish(struct problem *problem, struct domain *domain, int count);

#endif
