/* Propagator files. A site is [sink spin][source spin][sink colour][source colour][re, im], as in QDP++. */
#ifndef IO_PROPAGATOR_FILE_H
#define IO_PROPAGATOR_FILE_H

#include "physics/propagator.h"

enum file_format { LIME_FORMAT, HDF5_FORMAT };

struct output_file {
    const char *path;
    enum file_format format;
    enum precision precision; /* DOUBLE or SINGLE */
};

/* Collective. `record_xml` says how the propagator was made. */
int propagator_file_write(const struct propagator *propagator, const struct output_file *output,
                          const char *record_xml, struct domain *domain);

#endif
