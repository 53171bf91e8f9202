#include "io/hdf5/three_point_file.h"

#include <stdlib.h>

/* In the order of the checksum. */
enum { MOMENTA_TABLE, SINK_TABLE, LOCAL_TABLE, CONSERVED_TABLE, ONE_LINK_TABLE, TABLES };
static const char *const table_names[TABLES + 1] = {[MOMENTA_TABLE] = "momenta",
                                                    [SINK_TABLE] = "sink_momentum",
                                                    [LOCAL_TABLE] = "local",
                                                    [CONSERVED_TABLE] = "conserved",
                                                    [ONE_LINK_TABLE] = "one_link"};

int three_point_file_write(const struct insertions *insertions, const struct three_point_layout *layout,
                           const char *const records[2], const struct field_file *output, struct comm *comm)
{
    const int momenta = insertions->momenta.count, slices = insertions->slices;
    dcomplex *conserved = layout->has_conserved_current
                              ? allocate_handle(comm->status, sizeof(dcomplex[4]) * momenta * slices)
                              : NULL;
    if (conserved)
        conserved_currents(conserved, insertions, layout->hopping);
    const struct group_table tables[TABLES] = {
        [MOMENTA_TABLE] = {.values = insertions->momenta.momentum,
                           .kind = INTEGER_TABLE,
                           .shape = {momenta, 3}},
        [SINK_TABLE] = {.values = layout->sink_momentum, .kind = INTEGER_TABLE, .shape = {3}},
        [LOCAL_TABLE] = {.values = insertion_of(insertions, NO_LINK, 0, 0),
                         .kind = COMPLEX_TABLE,
                         .shape = {GAMMAS, momenta, slices}},
        [CONSERVED_TABLE] = {.values = conserved, .kind = COMPLEX_TABLE, .shape = {4, momenta, slices}},
        [ONE_LINK_TABLE] = {.values = layout->has_one_link ? insertions->values : NULL,
                            .kind = COMPLEX_TABLE,
                            .shape = {4, 2, GAMMAS, momenta, slices}},
    };
    const struct group_note notes[] = {{.name = "first_record_xml", .text = records[0]},
                                       {.name = "second_record_xml", .text = records[1]},
                                       {.name = "hadron", .text = layout->hadron},
                                       {.name = "separation", .number = layout->separation},
                                       {.name = "two_point_channel", .number = layout->two_point_channel},
                                       {.name = layout->quark ? "quark" : NULL, .text = layout->quark},
                                       {.name = "spin", .text = layout->spin},
                                       {0}};
    if (!comm_agree(comm))
        table_group_write(&(struct table_group){.names = table_names, .tables = tables, .notes = notes},
                          output, comm);
    free(conserved);
    return comm->status->code;
}

int three_point_file_check(const struct field_file *file, struct table_stamp *stamp, struct status *status)
{
    return table_group_check(file, table_names, stamp, status);
}
