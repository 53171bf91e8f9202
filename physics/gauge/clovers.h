/* The energy density and the topological charge of a gauge field. The clover of a x b loops is the mean of
 * the four that have a corner at a site, and the field strength F is its traceless anti-Hermitian part.
 *
 *     charge = -sum over the sites of tr(F01 F23 + F02 F31 + F03 F12) / (4 pi^2) */
#ifndef PHYSICS_GAUGE_CLOVERS_H
#define PHYSICS_GAUGE_CLOVERS_H

#include "comms/domain.h"
#include "lib/fields/gauge.h"

/* From plaquettes. Energies are means over the lattice. */
struct clover_averages {
    double plane[4][4];      /* mu < nu: -tr F F */
    double clover_energy;    /* the sum of those */
    double plaquette_energy; /* 2 Re tr(1 - plaquette), summed over the planes */
    double charge;
};

/* Collective. The margins must be filled. With `keeps_trace`, the F of the energies is not made traceless. */
int measure_clovers(struct clover_averages *averages, const struct gauge *gauge, bool keeps_trace,
                    struct domain *domain);

/* The k5 that needs no loops but squares. */
#define SQUARE_LOOPS_K5 (1.0 / 90)

/* Collective. The margins must be filled. F combines clovers of up to 3 x 3, so that its errors begin with
 * a^6. That leaves one weight free, which is k5, of the largest. */
int measure_improved_charge(double *charge, const struct gauge *gauge, double k5, struct domain *domain);

#endif
