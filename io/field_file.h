/* Files that hold a field on the lattice. */
#ifndef IO_FIELD_FILE_H
#define IO_FIELD_FILE_H

#include "io/field_header.h"

/* From OPENQCD_FORMAT on. */
#define RAW_FORMAT_NAMES "openqcd", "ddalphaamg"

struct field_file {
    const char *path;
    bool is_propagator;      /* or else links */
    bool admits_any_links;   /* for reading: they need not be in SU(3) */
    enum file_format format; /* for reading, only OPENQCD_FORMAT and DDALPHAAMG_FORMAT have an effect */
    const char *dataset;     /* its place within an HDF5 file; see hdf5_field.h for NULL */
    /* For writing: */
    bool extends;             /* the HDF5 file exists, and keeps what else it holds */
    bool has_sequel;          /* the job will add more to that HDF5 file: see io/hdf5/h5_output.h */
    bool has_checked_tails;   /* for the stamp: the solves behind the field have judged each time slice */
    bool is_in_su3;           /* for the stamp; gauge_file_write finds it out */
    enum precision precision; /* DOUBLE or SINGLE */
    uint64_t inputs;          /* a digest of all that the field was made from, or 0 */
};

/* Collective. Recognises the format by content. `lattice` is all zero, or what the file must have; a file
 * that states no extents needs it. Messages begin with the path. Release the header even if this fails. */
int field_file_inspect(struct field_header *header, const struct field_file *input, const int lattice[4],
                       struct comm *comm);
void field_header_release(struct field_header *header);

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

/* Of the numbers in an output. */
double field_file_bytes(const struct field_file *output, const int lattice[4]);

/* Whether it begins as one of the formats does. */
bool is_field_file(const char *path);

/* The format that a name's suffix stands for, or -1. */
int format_by_suffix(const char *path);

#endif
