/* What a file says of the field in it. Each format has a function read_FORMAT_header, which one rank calls.
 * It leaves alone what the file does not state, and need not check the sizes against each other. */
#ifndef IO_FIELD_HEADER_H
#define IO_FIELD_HEADER_H

#include "io/sites.h"
#include "physics/quarks/shape.h"

#include <stdio.h>

/* LIME_FORMAT is ILDG or SciDAC, with the whole field in one record. Digests hold these numbers. */
enum file_format {
    LIME_FORMAT,
    HDF5_FORMAT,
    NERSC_FORMAT,
    USQCD_FORMAT,
    MILC_FORMAT,
    OPENQCD_FORMAT,
    DDALPHAAMG_FORMAT
};

/* These two have no magic number, and a user may have to name them: io/plain/raw_gauge.h. */
static inline bool is_raw_format(enum file_format format)
{
    return format == OPENQCD_FORMAT || format == DDALPHAAMG_FORMAT;
}

/* A run of all sites. Only a USQCD propagator has several. */
struct part {
    int64_t offset;
    struct checksum checksum;
    int column; /* of the propagator, or NO_COLUMN for the source of one */
};

enum { GAUGE_SITE_REALS = 4 * 3 * 3 * 2 };

enum { MAX_PARTS = 2 * SPINOR, NO_COLUMN = -1 };

struct field_header {
    enum file_format format;
    char name[16];          /* of the format, for people */
    enum quark_kind quarks; /* of a USQCD propagator */
    int lattice[4];
    struct encoding encoding;
    int rows, reals; /* of a link, and of a site in each part */
    int parts;
    struct part part[MAX_PARTS];
    int64_t bytes; /* of each part */
    enum checksum_kind checksum_kind;
    double plaquette, link_trace; /* NaN unless stated */
    bool averages_may_be_stale;   /* they may be of other links, so a checksum overrules them */
    bool is_stamped;              /* Quiver wrote the file, */
    bool is_in_su3;               /* and says this of its links */
    bool has_checked_tails;       /* see struct field_file, as for the next */
    uint64_t inputs;
    char dataset[256]; /* of an HDF5 file, if it had to be looked for; or else empty */
    char *description; /* the user's record of the field: text from malloc, or NULL */
};

void field_header_release(struct field_header *header);

/* For links that run from `offset` to the end of the file: their bytes, without the blanks, line ends or NULs
 * that some writers add. */
int64_t bytes_of_last_links(FILE *file, int64_t offset, int64_t file_size);

/* So many bytes at its start tell a file's format. */
enum { SIGNATURE_BYTES = 24 };

/* One hexadecimal word of a checksum, with or without leading zeros. */
bool parse_checksum_word(const char *text, uint32_t *word);

#endif
