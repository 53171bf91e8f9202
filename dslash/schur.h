/* An action's operator as a linear map, in one of four forms. All but the first are Schur complements on the
 * sites of one parity p, where q is the other:
 *
 *   whole:       M = A - K
 *   asymmetric:  S = A_p - K A_q^-1 K
 *   symmetric:   A_p^-1 S = 1 - A_p^-1 K A_q^-1 K
 *   folded:      S R^-1, for an operator that can be folded (struct fermion) */
#ifndef DSLASH_SCHUR_H
#define DSLASH_SCHUR_H

#include "dslash/fermion.h"
#include "dslash/linear.h"

enum form { WHOLE, ASYMMETRIC, SYMMETRIC, FOLDED };

/* The sites that a form's equations are on. */
static inline enum sites sites_of_form(enum form form, int parity)
{
    return form == WHOLE ? ALL_SITES : (enum sites)parity;
}

struct schur {
    struct linear linear; /* the whole form takes no probe */
    struct hopper *hopper;
    enum form form;
    int parity;
    struct field between; /* on q */
};

/* Both return NULL after any failure, which is this rank's alone. The second shares the work space of
 * `model`, so its operator must have the same space. */
struct schur *schur_of(struct pool *pool, const struct fermion *fermion, enum form form, int parity,
                       int max_columns);
struct schur *schur_like(struct pool *pool, const struct schur *model, const struct fermion *fermion);

/* Collective. out = A_p^-1 (K A_q^-1 K z + r), a Gauss-Seidel sweep on S z = r. A NULL z or r is zero. `out`
 * may be z. */
void schur_relax(struct schur *schur, struct field *out, const struct field *z, const struct field *r,
                 const struct columns *columns);

/* Collective. out = A_p^-1 (r - S z), which is what that sweep adds to z. */
void schur_symmetric_residual(struct schur *schur, struct field *out, const struct field *z,
                              const struct field *r, const struct columns *columns);

/* Turns a residual of the asymmetric form into that of this map's form, in place. */
void schur_adopt_residual(struct schur *schur, struct field *residual, const struct columns *columns);

/* v = A v, on one parity. */
void multiply_by_site_term(struct hopper *hopper, struct field *v, int parity, const struct columns *columns);

#endif
