#include "physics/gauge/flow_history.h"

#include <math.h>

#define REFERENCE_LEVEL 0.3

enum { NODES = 4, BISECTIONS = 60 };

/* A polynomial in Newton's form. */
struct interpolant {
    int count;
    const double *time;
    double difference[NODES];
};

/* t^2 E between the times `step` and `step` + 1. */
static struct interpolant interpolate(const struct flow_history *history, const double *energy, int step)
{
    const int count = history->count < NODES ? history->count : NODES, latest = history->count - count;
    const int earliest = step > 0 ? step - 1 : 0, first = earliest < latest ? earliest : latest;
    struct interpolant p = {.count = count, .time = history->curve[FLOW_TIME] + first};
    for (int n = 0; n < count; n++)
        p.difference[n] = p.time[n] * p.time[n] * energy[first + n];
    for (int order = 1; order < count; order++)
        for (int n = count - 1; n >= order; n--)
            p.difference[n] = (p.difference[n] - p.difference[n - 1]) / (p.time[n] - p.time[n - order]);
    return p;
}

enum quantity { VALUE, LOGARITHMIC_SLOPE };

static double evaluate(const struct interpolant *p, enum quantity quantity, double t)
{
    double value = 0, slope = 0;
    for (int n = p->count - 1; n >= 0; n--) {
        slope = slope * (t - p->time[n]) + value;
        value = value * (t - p->time[n]) + p->difference[n];
    }
    return quantity == VALUE ? value : t * slope;
}

static double first_crossing(const struct flow_history *history, const double *energy, enum quantity quantity)
{
    const double *time = history->curve[FLOW_TIME];
    for (int step = 0; step + 1 < history->count; step++) {
        const struct interpolant p = interpolate(history, energy, step);
        double below = time[step], above = time[step + 1];
        if (evaluate(&p, quantity, above) < REFERENCE_LEVEL)
            continue;
        for (int n = 0; n < BISECTIONS; n++) {
            const double middle = (below + above) / 2;
            if (evaluate(&p, quantity, middle) < REFERENCE_LEVEL)
                below = middle;
            else
                above = middle;
        }
        return above;
    }
    return NAN;
}

void find_flow_scales(struct flow_history *history)
{
    const double *clover = history->curve[CLOVER_ENERGY], *plaquette = history->curve[PLAQUETTE_ENERGY];
    history->number[CLOVER_T0] = first_crossing(history, clover, VALUE);
    history->number[CLOVER_W0] = sqrt(first_crossing(history, clover, LOGARITHMIC_SLOPE));
    history->number[PLAQUETTE_T0] = first_crossing(history, plaquette, VALUE);
    history->number[PLAQUETTE_W0] = sqrt(first_crossing(history, plaquette, LOGARITHMIC_SLOPE));
}
