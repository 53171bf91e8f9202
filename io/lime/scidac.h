/* Writes fields as a SciDAC LIME file, with the records that QIO writes. */
#ifndef IO_LIME_SCIDAC_H
#define IO_LIME_SCIDAC_H

#include "io/file_xml.h"

struct scidac_file {
    int fields;
    const struct site_format *formats; /* big-endian, with SCIDAC_CHECKSUM, and all of one size */
    const char *const *record_xmls;
    const char *file_xml, *datatype;
    int spins, count; /* count: values of the datatype on a site */
};

/* Collective. Links also get the ILDG records. */
int scidac_write(const struct scidac_file *file, const struct field_file *output, struct domain *domain);

#endif
