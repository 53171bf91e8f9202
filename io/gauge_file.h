/* Gauge files. All calls are collective, and messages begin with the path. */
#ifndef IO_GAUGE_FILE_H
#define IO_GAUGE_FILE_H

#include "comms/host_gauge.h"
#include "io/field_file.h"
#include "physics/gauge/host_averages.h"

/* Reads the links, fills the margins, measures, and checks the checksum and averages that the header states.
 * Links outside SU(3) are refused, unless the input admits them or Quiver stored them so. The same choice
 * lifts the check of an HDF5 array's order (link_order.h). A file of openQCD needs even local extents. */
int gauge_file_read(struct host_gauge *gauge, struct gauge_averages *averages, const struct field_file *input,
                    const struct field_header *header, struct domain *domain);

/* As ILDG inside SciDAC records, NERSC or HDF5. NERSC has no place for the XML `description`. */
int gauge_file_write(const struct host_gauge *gauge, const struct gauge_averages *averages,
                     const struct field_file *output, const char *description, struct domain *domain);

#endif
