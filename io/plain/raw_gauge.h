/* The gauge files of openQCD and DDalphaAMG: four extents, three times the plaquette, and the links, all
 * little-endian. They have no magic number and no checksum, and differ only in the order of their contents.
 *
 * DDalphaAMG: extents t z y x, and then [t][z][y][x][mu = t z y x].
 * openQCD: extents t x y z, and then for the odd sites alone [t][x][y][z][mu = t x y z] both U_mu(x) and
 * U_mu(x - mu). */
#ifndef IO_PLAIN_RAW_GAUGE_H
#define IO_PLAIN_RAW_GAUGE_H

#include "comms/host_gauge.h"
#include "io/field_file.h"

bool raw_header_is_plausible(const char start[SIGNATURE_BYTES]);

/* Unless the header's format is one of the two already, the links decide. */
int read_raw_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status);

/* Whether the stated plaquette is what openQCD gives such links between the boundaries of the Schroedinger
 * functional. Its header does not name the boundaries. */
bool has_schroedinger_boundaries(const struct field_header *header, double periodic_plaquette);

/* Collective. The margins are left to be filled. */
int read_raw_links(struct host_gauge *gauge, const struct field_file *input,
                   const struct field_header *header, struct domain *domain);

#endif
