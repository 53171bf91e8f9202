/* The even-odd operator on the sites of one parity p, where q is the other:
 *
 *   asymmetric:  A_p - K A_q^-1 K            symmetric:  1 - A_p^-1 K A_q^-1 K
 *
 * For the normal equations it can also stand for the whole of M. Its vectors then have two parts: each field
 * below is the first of an array by parity. */
#ifndef DSLASH_SCHUR_H
#define DSLASH_SCHUR_H

#include "dslash/hop.h"
#include "lib/fields/algebra.h"

enum form { WHOLE, ASYMMETRIC, SYMMETRIC };

struct schur {
    struct hopper hopper;
    int parity;
    enum form form;
    struct field between; /* on q */
};

/* Failures are this rank's alone, to be agreed on by the caller. */
void schur_create(struct schur *schur, struct pool *pool, const struct dirac *dirac, int parity,
                  enum form form, int max_columns);
void schur_destroy(struct schur *schur);

static inline int schur_parts(const struct schur *schur)
{
    return schur->form == WHOLE ? 2 : 1;
}

/* field_combine on each part. */
void schur_combine(const struct schur *schur, struct combination combination, const struct columns *columns);

/* `out` is not `in`. The probe and sums are those of struct hop, with `in` as x; the whole operator takes no
 * probe. */
struct product {
    struct field *out;
    const struct field *in, *probe;
    bool adjoint;
    struct sums *sums;
};

/* Collective. */
void schur_apply(struct schur *schur, const struct product *product, const struct columns *columns);

/* Collective. out = (S^+ S + shift) in, and the global curvature in^+ out. Both arrays are by column, and
 * NULL shifts are zero. */
int schur_apply_normal(struct schur *schur, double *curvature, struct field *out, struct field *work,
                       const struct field *in, const double *shift, const struct columns *columns);

/* Collective. r = b - (S^+ S + shift) x, and its global norm. */
int schur_normal_residual(struct schur *schur, double *norm, struct field *r, struct field *work,
                          const struct field *x, const struct field *b, const double *shift,
                          const struct columns *columns);

/* Collective. out = A_p^-1 (K A_q^-1 K z + r), a Gauss-Seidel sweep on the asymmetric S z = r; or, with
 * `difference`, that less z, which is the symmetric form's residual. A NULL z or r is zero. `out` may
 * be z. */
void schur_relax(struct schur *schur, struct field *out, const struct field *z, const struct field *r,
                 bool difference, const struct columns *columns);

/* v = A_p v */
void schur_multiply_by_site_term(struct schur *schur, struct field *v, const struct columns *columns);

/* Turns a residual of the asymmetric form into that of this operator's form, in place. */
void schur_adopt_residual(struct schur *schur, struct field *residual, const struct columns *columns);

#endif
