/* Writes a propagator as QDP++ lays it out in HDF5: the dataset "propagator" of shape (t, z, y, x), whose
 * elements are 4x4 arrays of 3x3 arrays of complex numbers {r, i}. */
#ifndef IO_HDF5_H
#define IO_HDF5_H

#include "io/sites.h"

/* Collective. The format is little-endian, with SCIDAC_CHECKSUM. The file is read back and checked before it
 * gets its name. */
int hdf5_write_propagator(const struct site_format *format, const char *file_xml, const char *record_xml,
                          const char *path, struct domain *domain);

#endif
