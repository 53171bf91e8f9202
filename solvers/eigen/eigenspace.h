/* The lowest eigenpairs of the positive map that CG works on:
 *
 *   for an action with a square (staggered quarks)   -D^2 on one parity, which is the same for all masses;
 *   for the others                                   N^+ N, where N is the operator in one of its forms.
 *
 * It keeps nothing of the operator but a signature, by which it refuses others. */
#ifndef SOLVERS_EIGEN_EIGENSPACE_H
#define SOLVERS_EIGEN_EIGENSPACE_H

#include "dslash/schur.h"
#include "solvers/eigen/search.h"

struct eigenspace_plan {
    struct search_plan search;
    enum precision precision; /* that the vectors are kept in: DOUBLE or SINGLE */
    enum form form;           /* of N; SYMMETRIC with a square */
    int parity;               /* with a square; else ODD */
};

/* u^+ A z for two fixed fields of noise, and |A z| as its scale. Other ranks and targets change only its
 * rounding. */
struct signature {
    double re, im, scale;
};

/* It points into itself, so it must not move. All zero, it holds nothing. */
struct eigenspace {
    struct eigenspace_plan plan;
    struct domain *domain;
    struct space space;
    struct signature signature;
    struct pool pool, search_pool;

    bool is_complete;
    struct shared_basis vectors;
    double *values;
    double *residuals; /* |A v - value v| in double precision, before any rounding to single */
    double top;        /* about the largest eigenvalue */

    struct search *search; /* NULL, or the one under way */
    int64_t products;      /* of the map with a vector, in this process */
};

/* What can cancel a search: see struct hermitian. */
struct search_watch {
    int (*watch)(void *user);
    void *user;
};

/* The functions are collective. This one makes it empty. Release it even if that fails. */
int eigenspace_create(struct eigenspace *eigenspace, const struct fermion *exact,
                      const struct eigenspace_plan *plan);
void eigenspace_release(struct eigenspace *eigenspace);

/* Makes it empty again. Not collective. */
void eigenspace_forget(struct eigenspace *eigenspace);

/* Completes it. If that is CANCELLED, it keeps a search that has begun, and the next call goes on with
 * that. A dry run
 * only takes the memory. */
int eigenspace_find(struct eigenspace *eigenspace, const struct fermion *exact, struct search_watch watch);

/* Not collective. The pairs that have converged, as far as is known. */
int eigenspace_converged(const struct eigenspace *eigenspace);

/* Not collective. The first gives an empty eigenspace the memory of a complete one, and the second that of a
 * search, for a reader to fill. The caller agrees on a failure. */
void eigenspace_take_vectors(struct eigenspace *eigenspace);
void eigenspace_take_search(struct eigenspace *eigenspace);

/* Not collective. BAD_INPUT unless an eigenspace's signature is that of this operator. */
int check_signature(struct signature stored, struct signature of_operator, const struct fermion *exact);

/* BAD_INPUT unless it belongs to this operator. */
int eigenspace_check_operator(const struct eigenspace *eigenspace, const struct fermion *exact);

/* For vectors that were read: BAD_INPUT unless each pair meets the tolerance, apart from any rounding to
 * single precision. It is then complete. */
int eigenspace_confirm(struct eigenspace *eigenspace, const struct fermion *exact);

/* What CG's map for this operator adds to the eigenvalues. */
static inline double eigenvalue_offset(const struct fermion *exact)
{
    return exact->ops->square ? exact->diagonal * exact->diagonal : 0;
}

/* Not collective. Copies the vectors from `first` on into a field in double precision, on their sites.
 * `spare` is a field of their kind, with those columns. */
void widen_vectors(struct field *out, const struct shared_basis *basis, int first, struct field *spare,
                   const struct columns *columns);

#endif
