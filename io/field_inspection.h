/* Recognises the format of a field's file, and reads its header. */
#ifndef IO_FIELD_INSPECTION_H
#define IO_FIELD_INSPECTION_H

#include "io/field_file.h"

/* Collective. Recognises the format by content. `lattice` is all zero, or what the file must have; a file
 * that states no extents needs it. Messages begin with the path. Release the header even if this fails. */
int field_file_inspect(struct field_header *header, const struct field_file *input, const int lattice[4],
                       struct comm *comm);

/* Collective. The kind of a propagator's file; the input's own if it is none, which is no failure yet. */
enum quark_kind quarks_in_file(const struct field_file *input, const int lattice[4], struct comm *comm);

/* Whether it begins as one of the formats does. */
bool is_field_file(const char *path);

#endif
