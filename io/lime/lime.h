/* Reads LIME files: each record is a header of 144 bytes, a payload, and zeros up to a multiple of 8. One
 * rank does this. */
#ifndef IO_LIME_LIME_H
#define IO_LIME_LIME_H

#include "io/lime/framing.h"
#include "lib/base/status.h"

struct lime_record {
    char type[LIME_TYPE_BYTES + 1];
    int number;             /* from 1 */
    int64_t offset, length; /* of the payload */
};

bool lime_has_magic(const char start[4]);

/* Steps from `record`, all zero at first, to the next. False at the end of the file and on a failure. */
bool lime_next(struct lime_record *record, FILE *file, int64_t file_size, struct status *status);

/* The payload with a NUL after it, for free(); NULL on a failure. */
char *lime_read_text(const struct lime_record *record, FILE *file, struct status *status);

#endif
