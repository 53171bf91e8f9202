/* NERSC gauge files: lines of KEY = value between BEGIN_HEADER and END_HEADER, and then the links. */
#ifndef IO_PLAIN_NERSC_H
#define IO_PLAIN_NERSC_H

#include "io/field_file.h"
#include "physics/gauge/observables.h"

int read_nersc_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status);

/* Collective. The format is big-endian, with three rows and a WORD_SUM. */
int nersc_write(const struct site_format *format, const struct gauge_averages *averages,
                const struct field_file *output, struct domain *domain);

#endif
