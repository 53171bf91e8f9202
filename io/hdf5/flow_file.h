/* The history of a gradient flow in HDF5; docs/flow.md has the layout. */
#ifndef IO_HDF5_FLOW_FILE_H
#define IO_HDF5_FLOW_FILE_H

#include "io/field_file.h"
#include "physics/gauge/flow_history.h"

/* The gauge field that has flowed. */
struct flowed_field {
    const char *name, *record;
    const int *lattice;
};

/* Collective. Writes the group that the output names as its dataset. */
int flow_file_write(const struct flow_history *history, const struct flowed_field *field,
                    const struct field_file *output, struct comm *comm);

/* Checks the group against its checksum, after it has taken the inputs from its stamp. One rank does this. */
int flow_file_check(const struct field_file *file, uint64_t *inputs, struct status *status);

#endif
