/* The operator of an action, M = A - K, stored in one precision. The site term A keeps the parity of a site,
 * and the hopping term K changes it. This is all that solvers know of an action.
 *
 * Every function that makes an object takes it from a pool, and returns NULL after any failure. Such a
 * failure is this rank's alone, to be agreed on by the caller. */
#ifndef DSLASH_FERMION_H
#define DSLASH_FERMION_H

#include "comms/halo.h"
#include "comms/sums.h"
#include "lib/fields/algebra.h"
#include "lib/fields/blocks.h"

struct gauge;
struct normal;

/* The first member of each action's own struct. It does not change once it is made. */
struct fermion {
    const struct fermion_ops *ops;
    struct domain *domain;
    struct space space;       /* of the fields that it acts on, with all sites */
    enum precision precision; /* of those fields */
    int link_reals;           /* that it stores of each link, for reports */
    bool takes_only_cg;       /* its spectrum surrounds zero, which defeats the other methods */
    /* K = K' R for a map R within each site, and hops are faster without that. Then M R^-1 = A R^-1 - K' is
     * the folded operator, on which a solver iterates. */
    bool can_be_folded;

    /* What the judges of a solution need. A coarse operator has none of it. */
    double norm_bound;        /* about the most that M lengthens a vector by */
    double diagonal;          /* a number that A is near to */
    int longest_step;         /* of K, in sites */
    bool is_gamma5_hermitian; /* M^+ = gamma5 M gamma5 */
    bool has_open_time;       /* the first and the last time slice are cut off, and have no equations */
    /* [mu][t], on the host: 1 if anything hops between the lattice's slices t and t + 1 across mu, else 0. */
    const double *joints[4];
};

/* An operator with the work space for hops on a batch. */
struct hopper {
    const struct fermion *fermion;
    struct halo halo;
    struct field sum; /* for an action whose hop takes several passes */
};

enum site_term {
    NO_SITE_TERM,   /* out = s - x */
    INVERSE_ON_SUM, /* out = A^-1 s - x */
    TERM_ON_X,      /* out = s - A x */
    UNFOLD_SUM,     /* out = R^-1 s - x, without an `in`: see can_be_folded */
};

/* One pass over the sites of a parity: s = K in + addend, and then the site term. `in` is read on the other
 * parity, and all the rest on `parity`. Any field may be NULL, but for the x of TERM_ON_X. `out` may be any
 * of the others. An adjoint hop has no addend beside an `in`.
 *
 * Sums are this rank's part: SUM_NORM2 = |out|^2 and, with a probe and an x, SUM_PROBE = probe^+ out and
 * SUM_OUT_X = out^+ x. */
struct hop {
    int parity;
    struct field *out;
    const struct field *in, *addend, *x, *probe;
    enum site_term term;
    bool negated;   /* out, before its sums */
    bool adjoint;   /* of K and of A */
    bool is_folded; /* K and A are those of the folded operator */
    const struct scalars *sums;
    const int *needed; /* for one_direction: NULL, or by item of `out`. It may leave out those with a negative
                          number. */
};

struct fermion_ops {
    struct hopper *(*hopper)(const struct fermion *, struct pool *, int max_columns);
    void (*hop)(struct hopper *, const struct hop *, const struct columns *);

    /* A copy of an operator in double precision, for inner iterations. With `compress` it stores fewer
     * numbers of each link, if that loses nothing in this precision. It may share memory with the original.
     */
    const struct fermion *(*narrow)(const struct fermion *, struct pool *, enum precision, bool compress);

    /* The rest may be NULL, and then a method that needs it is refused. */

    /* For an action whose M^+ M keeps the parity of a site: M^+ M + shift on the sites of one parity. That is
     * A times the asymmetric Schur form, which is thus positive, so CG needs no normal equations of it. */
    struct normal *(*square)(const struct fermion *, struct pool *, int parity, int max_columns);

    /* For Schwarz: a narrow operator on blocks, with no hop between them. Its hops need not serve TERM_ON_X.
     */
    const struct fermion *(*on_blocks)(const struct fermion *, struct pool *, const struct blocks *);

    /* For multigrid: out = the part of K in that comes from `direction`, plus the addend. */
    void (*one_direction)(struct hopper *, const struct hop *, int direction, const struct columns *);

    /* For multigrid, whose memory is counted first: an operator of the same sizes, in a domain that is dry.
     */
    const struct fermion *(*stand_in)(const struct fermion *, struct pool *, struct domain *,
                                      const struct layout *);

    /* For the normal equations in two steps: out = gamma5 in, on the sites of `out`. */
    void (*gamma5)(struct field *out, const struct field *in, const struct columns *);
};

/* A field that the operator acts on, on some of its sites. */
struct field fermion_field(struct pool *pool, const struct fermion *fermion, enum sites sites, int columns);

const struct fermion *fermion_narrow(struct pool *pool, const struct fermion *exact, enum precision precision,
                                     bool compress);

struct hopper *hopper_of(struct pool *pool, const struct fermion *fermion, int max_columns);

/* For actions: a hopper whose faces have `words` words to a site, on the layout's stencil or on another. */
struct hopper *hopper_with_halo(struct pool *pool, const struct fermion *fermion, int words, int max_columns);
struct hopper *hopper_on_stencil(struct pool *pool, const struct fermion *fermion,
                                 const struct stencil *stencil, int words, int max_columns);

/* For actions. Collective. Sets `joints` from the links, from the factors on those that leave the last
 * slices, and from `has_open_time`. */
int fermion_find_joints(struct fermion *fermion, struct pool *pool, const struct gauge *gauge,
                        const double boundary[4]);

/* Collective if there is an `in`. */
void hop_apply(struct hopper *hopper, const struct hop *hop, const struct columns *columns);
void hop_one_direction(struct hopper *hopper, const struct hop *hop, int direction,
                       const struct columns *columns);

/* Collective. out = M in, or M^+ in, on all sites. `out` is not `in`. Sums are NULL, or as above. */
void hop_whole_operator(struct hopper *hopper, struct field *out, const struct field *in, bool adjoint,
                        const struct scalars *sums, const struct columns *columns);

#endif
