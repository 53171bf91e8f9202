#include "io/hdf5/hits_file.h"

/* In the order of the checksum. */
enum { VALUES, HITS, GAMMAS, MOMENTA, SLICES, TABLES };
static const char *const names[TABLES + 1] = {
    [VALUES] = "values", [HITS] = "hits", [GAMMAS] = "gammas", [MOMENTA] = "momenta", [SLICES] = "slices"};

int hits_file_write(const struct estimator *estimator, const char *record, const struct field_file *output,
                    struct comm *comm)
{
    const struct estimate_plan *plan = estimator->plan;
    const int channels = estimator->channels, momenta = estimator->momenta.count;
    int hits[MAX_PLANNED_HITS], slices[MAX_PLANNED_HITS], gammas[MESONS];
    for (int n = 0; n < plan->hits; n++) {
        hits[n] = plan->first_hit + n;
        slices[n] = first_slice_of(plan, hits[n]);
    }
    for (int n = 0; n < channels; n++)
        gammas[n] = has_pion_alone(plan) ? MESONS - 1 : n;

    const struct group_table tables[TABLES] = {
        [VALUES] = {.values = estimator->values,
                    .kind = COMPLEX_TABLE,
                    .shape = {plan->hits, channels, momenta, plan->slices}},
        [HITS] = {.values = hits, .kind = INTEGER_TABLE, .shape = {plan->hits}},
        [GAMMAS] = {.values = gammas, .kind = INTEGER_TABLE, .shape = {channels}},
        [MOMENTA] = {.values = estimator->momenta.momentum, .kind = INTEGER_TABLE, .shape = {momenta, 3}},
        [SLICES] = {.values = plan->kind == LOOPS ? NULL : slices,
                    .kind = INTEGER_TABLE,
                    .shape = {plan->hits}},
    };
    const struct group_note notes[] = {{.name = "kind", .text = plan->kind == LOOPS ? "loops" : "one-end"},
                                       {.name = "record_xml", .text = record},
                                       {0}};
    return table_group_write(&(struct table_group){.names = names, .tables = tables, .notes = notes}, output,
                             comm);
}

int hits_file_check(const struct field_file *file, struct table_stamp *stamp, struct status *status)
{
    return table_group_check(file, names, stamp, status);
}
