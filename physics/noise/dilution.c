#include "physics/noise/dilution.h"

#include <string.h>

/* The digits of a column's number within its hit, the fastest first. The last four are a site's place. */
enum { SPIN, WAVE, COLOUR, PARITY, PLACE, DIGITS = PLACE + 4 };

/* Of a meson's momenta that are not zero, the nth from 1 on; NULL beyond the last. */
static const int *moving_momentum(const struct estimate_plan *plan, int n)
{
    for (int listed = 0; plan->kind == ONE_END_MESONS && listed < plan->momenta.count; listed++) {
        const int *p = &plan->momenta.listed[3 * listed];
        n -= p[0] || p[1] || p[2];
        if (n == 0)
            return p;
    }
    return NULL;
}

/* Whether the spacing leaves sites of both parities in a piece. */
static bool mixes_parities(const struct estimate_plan *plan)
{
    const int *spacing = plan->dilution.spacing;
    const bool has_several_slices = plan->last_slice - plan->first_slice >= spacing[3];
    return spacing[0] % 2 || spacing[1] % 2 || spacing[2] % 2 || (spacing[3] % 2 && has_several_slices);
}

static void find_ranges(int range[DIGITS], const struct estimate_plan *plan)
{
    const struct dilution *dilution = &plan->dilution;
    const int slices = plan->last_slice - plan->first_slice + 1;
    range[SPIN] = spins_of(plan);
    range[WAVE] = 1;
    while (moving_momentum(plan, range[WAVE]))
        range[WAVE]++;
    range[COLOUR] = dilution->by_colour ? 3 : 1;
    range[PARITY] = dilution->by_parity && mixes_parities(plan) ? 2 : 1;
    memcpy(&range[PLACE], dilution->spacing, sizeof dilution->spacing);
    if (range[PLACE + 3] > slices)
        range[PLACE + 3] = slices;
}

int first_slice_of(const struct estimate_plan *plan, int hit)
{
    return (int)((plan->first_slice + (int64_t)hit * plan->slice_step) % plan->slices);
}

int64_t columns_per_hit(const struct estimate_plan *plan)
{
    int range[DIGITS];
    find_ranges(range, plan);
    int64_t columns = 1;
    for (int n = 0; n < DIGITS; n++)
        columns *= range[n];
    return columns;
}

struct noise_piece piece_of(const struct estimate_plan *plan, int column)
{
    int range[DIGITS], digit[DIGITS];
    find_ranges(range, plan);
    for (int n = 0; n < DIGITS; n++) {
        digit[n] = column % range[n];
        column /= range[n];
    }
    const int hit = plan->first_hit + column, first_slice = first_slice_of(plan, hit);
    struct noise_piece piece = {
        .hit = hit,
        .spin = range[SPIN] > 1 ? digit[SPIN] : UNDILUTED,
        .colour = range[COLOUR] > 1 ? digit[COLOUR] : UNDILUTED,
        .parity = range[PARITY] > 1 ? digit[PARITY] : UNDILUTED,
        .first = {digit[PLACE], digit[PLACE + 1], digit[PLACE + 2], first_slice + digit[PLACE + 3]},
        .last_slice = first_slice + plan->last_slice - plan->first_slice};
    if (digit[WAVE] > 0)
        memcpy(piece.momentum, moving_momentum(plan, digit[WAVE]), sizeof piece.momentum);
    return piece;
}
