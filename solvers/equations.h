/* A problem's equations in double precision, in each of their forms. An inner iteration works on the sites of
 * one parity p. This completes its solution on the other parity q, measures the true residual, and reduces
 * that to what the iteration needs.
 *
 *   the problem            x_q becomes             the residual on p
 *   M x = b                A_q^-1 (K x_p + b_q)    b + K x_q - A_p x_p
 *   asymmetric form        A_q^-1 K x_p            the same
 *   symmetric form         A_q^-1 K x_p            b + A_p^-1 K x_q - x_p
 *   normal equations       stays                   b - (N^+ N + shift) x, on all sites if N is M
 *
 * For an action with a square (struct fermion_ops), that stands for N^+ N in both even-odd forms.
 *
 * All functions but the first are collective. Residuals are norms over that of the source, by column. */
#ifndef SOLVERS_EQUATIONS_H
#define SOLVERS_EQUATIONS_H

#include "solvers/methods.h"
#include "solvers/problem.h"
#include "solvers/slice_meter.h"

struct equations {
    int parity;
    bool are_normal, are_on_square, are_folded;
    struct hopper *hopper;
    struct field residual;
    /* For CG only: */
    struct schur *schur;   /* in the inner iteration's form */
    struct normal *normal; /* of that; its work space is `residual` */
    struct field normal_residual;

    struct slice_meter meter;
};

/* Failures are this rank's alone, to be agreed on by the caller. */
void equations_create(struct equations *equations, struct pool *pool, const struct fermion *exact,
                      const struct plan *plan);

/* Sets x_q as above. */
void equations_complete(struct equations *equations, const struct problem *problem,
                        const struct columns *columns);

/* x_p += factor correction, unfolded if need be. That is then zeroed, and x_q follows. `in_tail` has the
 * columns that are now being improved where they are very small. */
void equations_correct(struct equations *equations, const struct problem *problem, const double *factor,
                       struct field *correction, const bool *in_tail, const struct columns *columns);

/* Keeps the true residual of an x that is complete. */
int equations_measure(struct equations *equations, const struct problem *problem, double *residual,
                      const struct columns *columns);

/* After that: judges each slice of the residual. A column that misses the problem's bound keeps its residual
 * on the open slices alone. */
void equations_measure_slices(struct equations *equations, const struct problem *problem,
                              struct slice_finding *findings, const struct columns *columns);

/* Whether there is a residual on q too. It is rounding only, so it is measured when a column is about to
 * stop. */
bool equations_reach_other_parity(const struct equations *equations, const struct problem *problem);
int equations_measure_other_parity(struct equations *equations, const struct problem *problem,
                                   double *residual, const struct columns *columns);

/* Sets `inner` to the residual that was kept, in the inner iteration's form, times `scale`. With CG that
 * field may have any precision. */
void equations_hand_over(struct equations *equations, const struct problem *problem,
                         const struct inner_parts *parts, struct field *inner, const double *scale,
                         const struct columns *columns);

#endif
