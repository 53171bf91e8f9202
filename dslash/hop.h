/* One pass over the sites of a parity: the hopping term K, with whatever site term, algebra and sums follow
 * it. */
#ifndef DSLASH_HOP_H
#define DSLASH_HOP_H

#include "comms/halo.h"
#include "dslash/wilson/dirac.h"

/* An operator with the halos for a batch. */
struct hopper {
    const struct dirac *dirac;
    struct halo halo;
    struct field sum; /* a coarse operator's work space */
};

/* A field of the kind that the operator acts on. */
struct field operand_create(struct pool *pool, const struct dirac *dirac, int columns);

/* Failures are this rank's alone, to be agreed on by the caller. */
void hopper_create(struct hopper *hopper, struct pool *pool, const struct dirac *dirac, int max_columns);
void hopper_destroy(struct hopper *hopper);

enum site_term {
    NO_SITE_TERM,   /* out = s - x */
    INVERSE_ON_SUM, /* out = A^-1 s - x */
    TERM_ON_X,      /* out = s - A x */
};

/* s = K in + addend. `in` has the other parity, and all the rest `parity`; all are in the operator's
 * precision. Any field may be NULL, but for the x of TERM_ON_X. `out` may be `addend` or `x`.
 *
 * Sums are this rank's part: SUM_NORM2 = |out|^2 and, with a probe and an x, SUM_PROBE = probe^+ out and
 * SUM_OUT_X = out^+ x. */
struct hop {
    int parity;
    struct field *out;
    const struct field *in, *addend, *x, *probe;
    enum site_term term;
    bool negated; /* out, before its sums */
    bool adjoint; /* of K and of A */
    struct sums *sums;
    bool one_direction; /* out = the part of K in that comes from `direction`, plus only the addend */
    int direction;
};

/* Collective if there is an `in`. */
void hop_apply(struct hopper *hopper, const struct hop *hop, const struct columns *columns);

/* out = M in, or M^+ in, on both parities. `out` is not `in`. Collective. Sums are NULL, or as above. */
void hop_whole_operator(struct hopper *hopper, struct field out[2], const struct field in[2], bool adjoint,
                        struct sums *sums, const struct columns *columns);

#endif
