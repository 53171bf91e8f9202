/* The fat and the long links of asqtad and HISQ quarks, without signs. A fat link is a sum of paths, each
 * with the weight
 *
 *                            fat7    HISQ                  asqtad
 *   the link                 1/8     1 + epsilon / 8       5/8
 *   staples of 3, 5, 7 links 1/16, 1/64 and 1/384 in all three
 *   Lepage's, two sites wide 0       -1/8                  -1/16
 *   the long link            0       -(1 + epsilon) / 24   -1/24
 *
 * Asqtad divides a path of n links by u0^(n - 1). HISQ's paths are made of W = V (V^+ V)^(-1/2), where V is
 * fat7. W is in U(3), and not in SU(3).
 *
 * All functions but the first are collective. Their gauge fields come and go with margins that are filled. */
#ifndef DSLASH_STAGGERED_SMEARING_H
#define DSLASH_STAGGERED_SMEARING_H
#include "comms/gauge_halo.h"
#include "dslash/staggered/action.h"

/* It points into itself, so it must not move. */
struct smearer {
    struct gauge_halo halo;
    struct gauge inner, outer; /* work space */
};

/* NULL after any failure, which is this rank's alone. */
struct smearer *smearer_of(struct pool *pool, struct domain *domain, const struct gauge *model);

void smear_fat7(struct smearer *smearer, struct gauge *fat7, const struct gauge *thin);

/* In place. A singular link gets one of the unitary matrices that are nearest to it, but a zero link stays
 * zero. */
void project_on_u3(struct smearer *smearer, struct gauge *links);

/* `links` is W for HISQ. */
void smear_fat_and_long(struct smearer *smearer, struct gauge *fat, struct gauge *naik,
                        const struct gauge *links, const struct staggered_action *action);

/* The field whose link at x is that of `links` at x - 2 mu. It is the smearer's, until its next use. */
const struct gauge *two_sites_back(struct smearer *smearer, const struct gauge *links);

#endif
