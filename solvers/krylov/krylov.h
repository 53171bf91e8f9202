/* The inner iteration: a Krylov method on the even-odd operator, in any precision, for a batch of columns.
 *
 * A column runs until its residual is due for a reliable update, and then pauses. The caller takes over the
 * correction x, finds the true residual, and resumes the column with that; the search direction is kept. */
#ifndef SOLVERS_KRYLOV_KRYLOV_H
#define SOLVERS_KRYLOV_KRYLOV_H

#include "dslash/schur.h"
#include "solvers/krylov/krylov_kernels.h"

/* An inner residual starts with this norm, so that its squares stay well within single precision. */
#define INNER_NORM 0x1p30

/* A column that is merely due waits for a multiple of this many iterations, so a batch updates together and
 * yet no column depends on the others. */
enum { UPDATE_PERIOD = 8 };

struct krylov_column {
    double norm2;     /* of the iterated residual */
    double max_norm2; /* since it was resumed */
    double goal_norm2;
    int steps; /* since it was resumed */
    bool paused;
    /* The direction is lost: by breakdown, by drift of the residual, or as there is none yet. */
    bool restarts;
    bool is_patient;          /* each update will cost it the direction, so it waits until one is urgent */
    double complex rho, beta; /* the method's own */
};

struct krylov;

struct krylov_method {
    const char *name;
    bool normal_equations; /* it works on S^+ S, and its residual is S^+ r */
    bool uses_shadow;
    /* One iteration, with at most two global sums. */
    int (*step)(struct krylov *, const struct columns *);
    /* Given the new r's norm in `column`, and its product with the shadow or else with p: p = a r + b p. */
    void (*redirect)(struct krylov_column *column, double complex product, double complex *a,
                     double complex *b);
};

extern const struct krylov_method cg_method, bicgstab_method;

struct krylov {
    const struct krylov_method *method;
    struct domain *domain;
    struct schur schur;
    const double *shift; /* NULL, or CG adds one to S^+ S for each column */
    /* With the operator's parts. The correction x is never in 16 bits. */
    struct field x[2], r[2], p[2], v[2], t[2];
    struct field shadow; /* one column of noise */
    struct krylov_column column[MAX_COLUMNS];
};

/* Failures are this rank's alone, to be agreed on by the caller. */
void krylov_create(struct krylov *krylov, struct pool *pool, const struct krylov_method *method,
                   const struct dirac *dirac, int parity, enum form form, int max_columns);
void krylov_destroy(struct krylov *krylov);

/* Collective. Goes on from the residuals that the caller has put in r, until each has fallen
 * by `reduction`. */
int krylov_resume(struct krylov *krylov, const double *reduction, const struct columns *columns);

/* For the methods: the coefficients of struct advance_args. */
struct advance {
    double complex alpha[MAX_COLUMNS], omega[MAX_COLUMNS];
    struct columns columns;
};

/* One pass of the kernel, whose coefficients and any t and v are set. */
void advance_vectors(struct advance_args *args, const struct field *x, const struct field *r,
                     const struct field *p, const struct columns *columns);

/* For the methods. Pauses a column whose numbers are no longer finite, without touching its x. */
void krylov_break_down(struct krylov_column *column);

/* For the methods. Pauses the columns that are due at their new norm2, and updates x, r and p with each
 * column's beta. The p of a paused column lacks r and beta until it is resumed. */
void krylov_advance(struct krylov *krylov, const struct advance *advance);

#endif
