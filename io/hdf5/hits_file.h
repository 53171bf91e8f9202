/* Estimates from noise in HDF5, hit by hit; docs/noise.md has the layout. */
#ifndef IO_HDF5_HITS_FILE_H
#define IO_HDF5_HITS_FILE_H

#include "io/hdf5/table_group.h"
#include "physics/noise/estimator.h"

/* Collective. Writes the group that the output names as its dataset. */
int hits_file_write(const struct estimator *estimator, const char *record, const struct field_file *output,
                    struct comm *comm);

/* Takes the group's stamp, and checks its tables against its checksum. One rank does this. */
int hits_file_check(const struct field_file *file, struct table_stamp *stamp, struct status *status);

#endif
