/* Looks at the links of a file before they are read, to find out what its header leaves open. One rank does
 * this, on the file mapped into memory. */
#ifndef IO_MAPPED_LINKS_H
#define IO_MAPPED_LINKS_H

#include "io/field_header.h"

/* NULL on a failure. */
const char *map_file(FILE *file, int64_t file_size, struct status *status);
void unmap_file(const char *bytes, int64_t file_size);

enum coverage { ALL_SITES, SOME_SITES };

/* The plaquette of the file if this were its header, whose sizes must fit it. Some sites give it to about
 * 0.005. */
double mapped_plaquette(const char *bytes, const struct field_header *header, enum coverage coverage);

/* For a file that states no extents. Wrong ones of the right volume scramble the links, which stay
 * in SU(3), and lower the plaquette. So this fails if others give a clearly higher one. */
int check_order_of_extents(const struct field_header *header, FILE *file, int64_t file_size,
                           struct status *status);

#endif
