/* Three-point functions: the sums over each slice of
 *
 *     exp(+i q (y - origin)) tr[(g5 Q(y) g5)^+ Gamma(n) F'(y) Gamma(source_gamma)],
 *
 * where Q solves for a sequential source, and F' is the forward propagator F after one of nine paths. */
#ifndef PHYSICS_CONTRACTIONS_THREE_POINT_INSERTIONS_H
#define PHYSICS_CONTRACTIONS_THREE_POINT_INSERTIONS_H

#include "lib/fields/field.h"
#include "lib/fields/gauge.h"
#include "physics/contractions/momenta.h"
#include "physics/contractions/three_point/insertion_kernels.h"

/* The path 2 mu gives U_mu(y) F(y + mu), the path 2 mu + 1 gives U_mu(y - mu)^+ F(y - mu), and the last F(y).
 */
enum { NO_LINK = DIRECTIONS, PATHS };

enum { ALL_GAMMAS = (1 << GAMMAS) - 1 };

struct insertion_plan {
    struct momentum_set momenta;
    struct frame frame;
    int source_gamma;
    int gammas[PATHS]; /* bit n asks for Gamma(n) */
    /* U_mu has the factor exp(i pi phases[mu] / extent), and boundary[mu] where it leaves the lattice. */
    double boundary[4], phases[4];
    double phase_change[4]; /* at the current: the sequential solve's phases minus those */
};

struct insertions {
    int slices;
    struct momenta momenta;
    dcomplex *values; /* [path][n][momentum][t], with t counted from the source; zero if not asked for */
    double phase_change[4];
};

/* Asks for what point_split_current needs. */
void plan_point_split_current(struct insertion_plan *plan, int mu, int n);

bool has_links(const struct insertion_plan *plan);

/* Collective. The result lives in `pool`. Only paths with a link need the gauge field. */
int measure_insertions(struct insertions *insertions, struct pool *pool, const struct insertion_plan *plan,
                       const struct field *sequential, const struct field *forward, const struct gauge *gauge,
                       struct domain *domain);

/* Its value at each t. */
dcomplex *insertion_of(const struct insertions *insertions, int path, int n, int momentum);

/* out[t] = [qbar(y + mu) (1 + g) U_mu(y)^+ q(y) - qbar(y) (1 - g) U_mu(y) q(y + mu)] / 2, with g = Gamma(n).
 * Each link has the phase of the quark that it moves. For g = gamma_mu, Wilson quarks conserve it. */
void point_split_current(dcomplex *out, const struct insertions *insertions, int mu, int n, int momentum);

/* out[mu][momentum][t] = hopping[mu] times that for gamma_mu */
void conserved_currents(dcomplex *out, const struct insertions *insertions, const double hopping[4]);

#endif
