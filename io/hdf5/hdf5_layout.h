/* Which datasets of an HDF5 file are fields. Its shape, followed by those of the arrays that are its
 * elements, is (t, z, y, x, 4, 3, 3) for links, (t, z, y, x, 4, 4, 3, 3) for a propagator of spinors, and
 * (t, z, y, x, 3, 3) for one of staggered quarks. So QDP++'s
 * nested arrays and h5py's plain ones hold the same bytes. The numbers are complex: {r, i} of 32 or 64 bits
 * each. */
#ifndef IO_HDF5_HDF5_LAYOUT_H
#define IO_HDF5_HDF5_LAYOUT_H

#include "io/field_file.h"
#include "io/hdf5/h5_file.h"

/* Takes the extents and the encoding, or fails with what the dataset is instead. */
int take_hdf5_layout(struct field_header *header, hid_t dataset, const char *name,
                     const struct field_file *input, struct status *status);

/* Puts the name of the file's only field of that kind into the header. `missing` is the name that was tried
 * first, for the message if there are several or none. */
int find_only_hdf5_field(struct field_header *header, hid_t file, const char *missing,
                         const struct field_file *input, struct status *status);

#endif
