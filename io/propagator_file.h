/* Propagator files. A site is [sink spin][source spin][sink colour][source colour][re, im], as in QDP++;
 * staggered quarks have one spin. A USQCD file instead has each column as a field, after that of its source.
 */
#ifndef IO_PROPAGATOR_FILE_H
#define IO_PROPAGATOR_FILE_H

#include "io/field_file.h"
#include "physics/quarks/propagator.h"

/* Both are collective. `record_xml` says how the propagator was made. Only USQCD_FORMAT needs the source. */
int propagator_file_write(const struct field *propagator, const struct field *source,
                          const struct field_file *output, const char *record_xml, struct domain *domain);
int propagator_file_read(struct field *propagator, const struct field_file *input,
                         const struct field_header *header, struct domain *domain);

/* For a dry run, in place of either: takes the memory that they need beside the fields. */
void propagator_file_count_memory(const struct field *propagator);

#endif
