/* What is measured along a gradient flow, and the scales that follow from that. */
#ifndef PHYSICS_GAUGE_FLOW_HISTORY_H
#define PHYSICS_GAUGE_FLOW_HISTORY_H

#include "physics/gauge/clovers.h"

/* Files hold the curves and the numbers in these orders. */
enum flow_curve { FLOW_TIME, CLOVER_ENERGY, PLAQUETTE_ENERGY, FLOW_CHARGE, FLOW_CURVES };
#define FLOW_CURVE_NAMES "time", "clover_energy", "plaquette_energy", "charge"

enum flow_number { CLOVER_T0, CLOVER_W0, PLAQUETTE_T0, PLAQUETTE_W0, IMPROVED_CHARGE, FLOW_NUMBERS };
#define FLOW_NUMBER_NAMES "t0", "w0", "plaquette_t0", "plaquette_w0", "improved_charge"

struct flow_history {
    int count; /* of times, at least 2; they begin at 0 and rise */
    double *curve[FLOW_CURVES];
    double number[FLOW_NUMBERS];
};

void note_flow_step(struct flow_history *history, int step, double time, const struct clover_averages *found);

/* Sets t0 and w0^2 to the first times at which t^2 E and t d(t^2 E)/dt reach 0.3, or to NaN. Between two
 * steps, t^2 E is the cubic through the nearest four. */
void find_flow_scales(struct flow_history *history);

/* Collective, also in a dry run. Sets all numbers, from the curves and the links at the flow's end. A field
 * with open boundaries gets a warning, and no scales. */
void find_flow_numbers(struct flow_history *history, const struct gauge *flowed, struct domain *domain);

#endif
