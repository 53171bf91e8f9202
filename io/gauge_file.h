/* Gauge files. All calls are collective, and messages begin with the path. */
#ifndef IO_GAUGE_FILE_H
#define IO_GAUGE_FILE_H

#include "comms/gauge_halo.h"
#include "io/gauge_header.h"
#include "physics/observables.h"

/* Recognises the format by content. `lattice` is all zero, or what the file must have; a file that states no
 * extents needs it. Release the header even if this fails. */
int gauge_file_inspect(struct gauge_header *header, const char *path, const int lattice[4],
                       struct comm *comm);
void gauge_header_release(struct gauge_header *header);

/* Reads the links, fills the margins, measures, and checks the checksum and averages that the header states.
 */
int gauge_file_read(struct gauge *gauge, struct gauge_averages *averages, const char *path,
                    const struct gauge_header *header, struct domain *domain);

/* As ILDG inside SciDAC records, with the XML `description` as the user's record. */
int gauge_file_write(const struct gauge *gauge, const char *path, enum precision precision,
                     const char *description, struct domain *domain);

#endif
