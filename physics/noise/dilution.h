/* What is estimated with noise, and how the noise is shared out among columns.
 *
 * A hit is one vector of roots of unity, and gives one estimate. Dilution cuts it into pieces that are solved
 * for apart, so that entries of different pieces add nothing to each other's variance. */
#ifndef PHYSICS_NOISE_DILUTION_H
#define PHYSICS_NOISE_DILUTION_H

#include "physics/contractions/momenta.h"
#include "physics/noise/noise_kernels.h"

/* With G = Gamma(n) and the propagator S:
 *
 *     LOOPS            sum_x exp(+i p x) tr[G S(x, x)], on each slice of the lattice;
 *     ONE_END_MESONS   the mesons of a spectrum, averaged over all sources on one slice. */
enum estimate_kind { LOOPS, ONE_END_MESONS };

/* In a plan that is carried out. More are shared out among several plans. */
enum { MAX_PLANNED_HITS = MAX_PIECES };

struct dilution {
    bool by_spin, by_colour, by_parity;
    /* Sites share a piece only if they lie multiples of this apart. It divides the lattice's extents. */
    int spacing[4];
};

struct estimate_plan {
    enum estimate_kind kind;
    uint64_t seed;
    int roots; /* 2 or 4 */
    struct dilution dilution;
    struct momentum_set momenta; /* of mesons, always a list */
    int first_slice, last_slice; /* of hit 0's noise; mesons have one */
    int slice_step;              /* of mesons, from one hit to the next, */
    int slices;                  /* modulo those of the lattice */
    int first_hit, hits;
};

/* Without dilution in spin, the only meson is the pion. */
static inline bool has_pion_alone(const struct estimate_plan *plan)
{
    return plan->kind == ONE_END_MESONS && !plan->dilution.by_spin;
}

static inline int spins_of(const struct estimate_plan *plan)
{
    return plan->dilution.by_spin ? 4 : 1;
}

int first_slice_of(const struct estimate_plan *plan, int hit);

/* Pieces that would be zero are left out. */
int64_t columns_per_hit(const struct estimate_plan *plan);

/* Columns count through the plan's hits. Spins run fastest. Each piece of a meson's noise comes first at
 * rest, which is the antiquark, and then with each momentum that is not zero. */
struct noise_piece piece_of(const struct estimate_plan *plan, int column);

#endif
