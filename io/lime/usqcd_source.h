/* The source within a USQCD propagator file. A column's source stands before its solution, and covers the
 * lattice or, as Chroma writes it, a box of it. */
#ifndef IO_LIME_USQCD_SOURCE_H
#define IO_LIME_USQCD_SOURCE_H

#include "physics/quarks/propagator.h"

/* Collective. The file has passed field_file_inspect. It needs no more memory than a propagator file.
 * Messages begin with the path. */
int usqcd_source_read(struct field *source, const char *path, struct domain *domain);

#endif
