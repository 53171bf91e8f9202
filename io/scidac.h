/* Writes one field as a SciDAC LIME file, with the records that QIO writes. */
#ifndef IO_SCIDAC_H
#define IO_SCIDAC_H

#include "io/file_xml.h"
#include "io/sites.h"

struct scidac_field {
    struct site_format format; /* big-endian, with SCIDAC_CHECKSUM */
    const char *datatype;
    int spins, count; /* count: values of the datatype on a site */
    bool is_gauge;    /* adds the ILDG records */
    const char *file_xml, *record_xml;
};

/* Collective. The file is read back and checked before it gets its name. */
int scidac_write(const struct scidac_field *field, const char *path, struct domain *domain);

#endif
