/* Correlators in HDF5; docs/formats.md has the layout. */
#ifndef IO_HDF5_SPECTRUM_FILE_H
#define IO_HDF5_SPECTRUM_FILE_H

#include "io/field_file.h"
#include "physics/contractions/spectrum.h"

/* Collective. Writes the group that the output names as its dataset. The records are those of the
 * propagators. */
int spectrum_file_write(const struct spectrum *spectrum, const char *const records[2],
                        const struct field_file *output, struct comm *comm);

struct stored_spectrum {
    uint64_t inputs; /* see struct field_file, as for the next */
    bool has_checked_tails;
    double pion_fall; /* see fall_of */
};

/* Checks the group against its checksum, after it has taken its stamp. One rank does this. */
int spectrum_file_check(const struct field_file *file, struct stored_spectrum *stored, struct status *status);

#endif
