/* Refuses a field file that no reader takes, and names the cause where that can be told. */
#ifndef IO_UNREADABLE_H
#define IO_UNREADABLE_H

#include "io/field_file.h"

/* `reason` is the system's. */
int refuse_unopened(const struct field_file *input, const char *reason, struct status *status);

int refuse_unknown_content(const struct field_file *input, FILE *file, struct status *status);

/* For one of the files that QIO writes for each node. */
int refuse_part_of_field(struct status *status);

#endif
