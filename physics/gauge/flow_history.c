#include "physics/gauge/flow_history.h"

#include "lib/device/pool.h"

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

void note_flow_step(struct flow_history *history, int step, double time, const struct clover_averages *found)
{
    history->curve[FLOW_TIME][step] = time;
    history->curve[CLOVER_ENERGY][step] = found->clover_energy;
    history->curve[PLAQUETTE_ENERGY][step] = found->plaquette_energy;
    history->curve[FLOW_CHARGE][step] = found->charge;
}

/* Collective. Whether all links that leave some slice are zero. `marks` is zero, and has room for all slices.
 */
static bool has_open_boundary(const struct gauge *links, double *marks, struct domain *domain)
{
    double *is_linked[4];
    int slices = 0;
    for (int mu = 0; mu < 4; mu++) {
        is_linked[mu] = marks + slices;
        slices += domain->geometry.global[mu];
    }
    gauge_mark_linked_slices(is_linked, links);
    comm_max(&domain->comm, marks, slices);
    bool is_open = false;
    for (int n = 0; n < slices; n++)
        is_open |= marks[n] == 0;
    return is_open;
}

void find_flow_numbers(struct flow_history *history, const struct gauge *flowed, struct domain *domain)
{
    const int *lattice = domain->geometry.global;
    for (int n = 0; n < FLOW_NUMBERS; n++)
        history->number[n] = NAN;
    measure_improved_charge(&history->number[IMPROVED_CHARGE], flowed, SQUARE_LOOPS_K5, domain);
    struct pool scratch = {.device = &domain->device};
    double *marks = pool_take(&scratch, HOST_MEMORY,
                              sizeof(double) * (lattice[0] + lattice[1] + lattice[2] + lattice[3]));
    if (!comm_agree(&domain->comm) && marks) {
        if (has_open_boundary(flowed, marks, domain))
            status_log(domain->status, LOG_WARNING,
                       "the flow's means include the field's open boundaries, so t0 and w0 are left out");
        else
            find_flow_scales(history);
    }
    pool_release(&scratch);
}
