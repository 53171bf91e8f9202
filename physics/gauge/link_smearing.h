/* Stout, APE and HYP smearing of links, as Chroma does them, and the gradient flow as a smearing. */
#ifndef PHYSICS_GAUGE_LINK_SMEARING_H
#define PHYSICS_GAUGE_LINK_SMEARING_H

#include "comms/domain.h"
#include "lib/fields/gauge.h"
#include "physics/gauge/flow.h"

/* Digests hold these numbers. */
enum link_smearing_kind { STOUT, APE, HYP, FLOW };

enum { ALL_DIRECTIONS = 15, SPACE_DIRECTIONS = 7, MAX_SMEARING_STEPS = 10000 };

struct link_smearing {
    enum link_smearing_kind kind;
    int steps; /* 0: none */
    /* Bit mu is set for the directions that are smeared and that staples turn to. HYP needs all, or space. */
    int directions;
    /* APE and HYP project onto SU(3) by sweeps, until the lattice's mean overlap changes by less than this
     * part of itself. */
    int max_sweeps;
    double accuracy;
    /* Stout's rho; APE's weight of the link, where a staple has 1; HYP's alpha1 to alpha3; or the flow's
     * step. */
    double weight[3];
};

#define NO_LINK_SMEARING \
    ((struct link_smearing){.directions = ALL_DIRECTIONS, .max_sweeps = 100, .accuracy = 1e-5})

static inline struct link_smearing smearing_by_flow(const struct flow *flow)
{
    return (struct link_smearing){
        .kind = FLOW, .steps = flow->steps, .directions = flow->directions, .weight = {flow->step}};
}

/* Collective. The margins of `in` must be filled, and those of `out` will be. */
int smear_links(struct gauge *out, const struct gauge *in, const struct link_smearing *smearing,
                struct domain *domain);

#endif
