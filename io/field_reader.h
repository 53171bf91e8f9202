/* Reads the data of a field's file, once its header is known. */
#ifndef IO_FIELD_READER_H
#define IO_FIELD_READER_H

#include "io/field_file.h"

/* Collective. Passes the sites to the format's `convert`, if it has one; the header gives the rest of the
 * format. Fails if the header states another checksum, and warns if it states none. */
int field_file_read(struct site_format format, const struct field_file *input,
                    const struct field_header *header, struct domain *domain);

/* Collective. The CRC-32 of the field's first bytes, at most so many. */
uint32_t field_file_crc(const char *path, const struct field_header *header, int64_t most, struct comm *comm);

/* Collective. A domain that only reads files, on a lattice of any extents. Close it even if this fails. */
int domain_open_for_files(struct domain *domain, const int lattice[4], struct comm *comm);

/* Collective. A checksum of all its data, whatever the file states. The ranks share the reading. */
uint64_t field_file_sum(const struct field_file *input, const struct field_header *header, struct comm *comm);

#endif
