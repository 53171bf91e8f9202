/* Fields in LIME files: ILDG, SciDAC, both at once, or a USQCD propagator, whose columns are fields of their
 * own. Grid's checkpoints are SciDAC files with a record of their own for the extents. Of other files the
 * first field is the one read. */
#ifndef IO_LIME_ILDG_H
#define IO_LIME_ILDG_H

#include "io/field_header.h"

int read_lime_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status);

#endif
