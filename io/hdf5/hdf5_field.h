/* Fields in HDF5, in the layouts of hdf5_layout.h. They are written as little-endian numbers in QDP++'s
 * nested arrays, but for links without a dataset's name, which are a plain array. Without a name the dataset
 * is "links" or "propagator"; if a file that is read lacks that one, it is the file's only such field. */
#ifndef IO_HDF5_HDF5_FIELD_H
#define IO_HDF5_HDF5_FIELD_H

#include "io/field_file.h"

/* Collective. The format has SCIDAC_CHECKSUM, and only links have a plaquette. The file is read back and
 * checked before it gets its name. */
int hdf5_write_field(const struct site_format *format, const char *record_xml, const double *plaquette,
                     const struct field_file *output, struct domain *domain);

/* Collective. */
int hdf5_read_field(const struct site_format *format, const struct field_file *input, struct domain *domain,
                    struct checksum *checksum);

/* One rank does these. */
int read_hdf5_header(struct field_header *header, const struct field_file *input, struct status *status);
bool hdf5_holds(const struct field_file *file, struct status *status);

/* The objects in the group that holds this one, with itself. Its name must have a slash. */
int hdf5_count_siblings(const struct field_file *file, struct status *status);

bool hdf5_opens(const char *path);

#endif
