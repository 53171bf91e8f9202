/* MILC's gauge files: a magic number, the extents, more of a header that depends on the version, and then the
 * links, all in the writer's byte order. */
#ifndef IO_PLAIN_MILC_H
#define IO_PLAIN_MILC_H

#include "io/field_header.h"

bool milc_has_magic(const char start[SIGNATURE_BYTES]);
int read_milc_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status);

#endif
