#include "job/dialects/noise/short_noise.h"

#include "job/dialects/short_momenta.h"

#include <string.h>

enum { MAX_HITS = 100000, MAX_COLUMNS_OF_HIT = 1 << 24 };

#define COMMON_NAMES "name", "file", "hits", "seed", "noise", "dilution", "spacing", MOMENTA_NAMES

static void read_spacing(const struct xml_input *in, const xmlNode *element, const int lattice[4],
                         struct estimate_plan *plan)
{
    const xmlNode *attribute = xml_attribute(element, "spacing");
    int *spacing = plan->dilution.spacing;
    for (int mu = 0; mu < 4; mu++)
        spacing[mu] = 1;
    xml_ints(in, attribute, spacing, plan->kind == LOOPS ? 4 : 3, 1, MAX_EXTENT);
    for (int mu = 0; mu < 4 && !in->status->code; mu++)
        if (lattice[mu] % spacing[mu] != 0)
            xml_fail(in, attribute, "spacing has %d, which does not divide the extent %d", spacing[mu],
                     lattice[mu]);
}

/* After the spacing. Mesons are diluted in spin unless that is said otherwise, as all but the pion need it.
 */
static void read_dilution(const struct xml_input *in, const xmlNode *element, struct estimate_plan *plan)
{
    enum { NONE, SPIN, COLOUR, EVEN_ODD, TIME, DILUTIONS };
    const xmlNode *attribute = xml_attribute(element, "dilution");
    struct dilution *dilution = &plan->dilution;
    bool is_named[DILUTIONS] = {[SPIN] = !attribute && plan->kind == ONE_END_MESONS};
    for (const char *text = xml_text(in, attribute); *text && !in->status->code;) {
        const char *word = next_word(in, &text);
        is_named[xml_choice_of(in, attribute, word, NAMES("none", "spin", "colour", "even-odd", "time"),
                               NONE)] = true;
    }
    dilution->by_spin = is_named[SPIN];
    dilution->by_colour = is_named[COLOUR];
    dilution->by_parity = is_named[EVEN_ODD];
    if (is_named[NONE] && (is_named[SPIN] || is_named[COLOUR] || is_named[EVEN_ODD] || is_named[TIME]))
        xml_fail(in, attribute, "dilution has none beside others");
    if (is_named[TIME] && plan->kind == ONE_END_MESONS)
        xml_fail(in, attribute, "the noise of <one-end> is on one slice, so it has no dilution in time");
    if (is_named[TIME] && dilution->spacing[3] != 1)
        xml_fail(in, attribute, "with dilution in time, the last number of spacing must be 1");
    if (is_named[TIME])
        dilution->spacing[3] = plan->slices;
}

/* Before, the plan has the slices on which quarks live. */
static void read_slice(const struct xml_input *in, const xmlNode *element, bool is_open,
                       struct estimate_plan *plan)
{
    xml_ints(in, xml_required_attribute(in, element, "slice"), &plan->first_slice, 1, plan->first_slice,
             plan->last_slice);
    xml_ints(in, xml_attribute(element, "slice-step"), &plan->slice_step, 1, 0, plan->slices - 1);
    plan->last_slice = plan->first_slice;
    if (is_open && plan->slice_step)
        xml_fail(in, element, "with open boundaries the slices are not alike, so slice-step must be 0");
}

/* Each momentum of a meson needs solves of its own, so a bound becomes a list, in Chroma's order. */
static void list_momenta(const struct xml_input *in, const xmlNode *element, struct momentum_set *set)
{
    const int most = (int)sqrt(set->max_square);
    for (int z = -most; z <= most; z++) {
        for (int y = -most; y <= most; y++) {
            for (int x = -most; x <= most; x++) {
                if (x * x + y * y + z * z > set->max_square)
                    continue;
                if (set->count == MAX_LISTED_MOMENTA)
                    xml_fail(in, element, "<one-end> solves for each momentum, and is over the limit of %d",
                             MAX_LISTED_MOMENTA);
                else
                    memcpy(&set->listed[3 * set->count++], (const int[]){x, y, z}, sizeof(int[3]));
            }
        }
    }
    set->max_square = 0;
}

struct estimate_plan read_estimate(const struct xml_input *in, const xmlNode *element,
                                   const struct solve_spec *solve, const int lattice[4])
{
    const int margin = solve->action.open_time ? 1 : 0;
    struct estimate_plan plan = {.kind = xml_is(element, "loops") ? LOOPS : ONE_END_MESONS,
                                 .first_slice = margin,
                                 .last_slice = lattice[3] - 1 - margin,
                                 .slices = lattice[3]};
    allow_only(in, element,
               plan.kind == LOOPS ? NAMES(COMMON_NAMES) : NAMES(COMMON_NAMES, "slice", "slice-step"),
               NO_NAMES);
    xml_ints(in, xml_required_attribute(in, element, "hits"), &plan.hits, 1, 1, MAX_HITS);
    plan.seed = read_seed(in, element);
    plan.roots = xml_choice(in, xml_attribute(element, "noise"), NAMES("z4", "z2"), 0) == 0 ? 4 : 2;
    plan.momenta = read_momenta(in, element);
    read_spacing(in, element, lattice, &plan);
    read_dilution(in, element, &plan);
    if (plan.kind == ONE_END_MESONS)
        read_slice(in, element, solve->action.open_time || solve->action.boundary[3] == 0, &plan);
    if (plan.kind == ONE_END_MESONS && !plan.momenta.count)
        list_momenta(in, element, &plan.momenta);

    if (solve->spins != ALL_SPINS)
        xml_fail(in, element, "noise must be solved for in all spins");
    if (plan.last_slice < plan.first_slice)
        xml_fail(in, element, "the open boundaries leave no slice for the noise");
    if (!in->status->code && columns_per_hit(&plan) > MAX_COLUMNS_OF_HIT)
        xml_fail(in, element, "a hit would need %lld solves, which is over the limit of %d",
                 (long long)columns_per_hit(&plan), MAX_COLUMNS_OF_HIT);
    return plan;
}

/* A stop loses the task under way, so a long hit stands alone: one batch that is not full costs it little. */
static int hits_per_task(int columns)
{
    enum { LONG_HIT = 8 * MAX_PIECES };
    int hits = 1;
    while (columns < LONG_HIT && hits * columns % MAX_PIECES != 0)
        hits++;
    return hits;
}

struct hits_spec hits_from(int first_hit, const struct estimate_plan *all, const struct solve_spec *solve)
{
    const int columns = (int)columns_per_hit(all), most = hits_per_task(columns);
    const int64_t all_columns = (int64_t)all->hits * columns;
    struct hits_spec spec = {.solve = *solve, .plan = *all};
    spec.plan.first_hit = first_hit;
    spec.plan.hits = all->hits - first_hit < most ? all->hits - first_hit : most;
    spec.solve.streamed_columns = spec.plan.hits * columns;
    spec.solve.streamed_batch = all_columns < MAX_PIECES ? (int)all_columns : MAX_PIECES;
    return spec;
}
