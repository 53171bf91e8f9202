/* LIME framing: each record is a header of 144 bytes, a payload, and zeros up to a multiple of 8. One rank
 * does this. */
#ifndef IO_LIME_H
#define IO_LIME_H

#include "lib/status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { LIME_HEADER_BYTES = 144, LIME_TYPE_BYTES = 128 };
enum { LIME_OPENS_MESSAGE = 0x8000, LIME_CLOSES_MESSAGE = 0x4000 };

struct lime_record {
    char type[LIME_TYPE_BYTES + 1];
    int64_t offset, length; /* of the payload */
};

bool lime_has_magic(const char start[4]);

/* Where the record after one with this payload begins. */
static inline int64_t lime_end(int64_t offset, int64_t length)
{
    return offset + (length + 7) / 8 * 8;
}

/* Steps from `record`, all zero at first, to the next. False at the end of the file and on a failure. */
bool lime_next(struct lime_record *record, FILE *file, int64_t file_size, struct status *status);

/* The payload with a NUL after it, for free(); NULL on a failure. */
char *lime_read_text(const struct lime_record *record, FILE *file, struct status *status);

/* These write at the file's position, and leave errors to ferror(). A text gets its NUL, as QIO writes it. */
void lime_write_header(FILE *file, const char *type, int flags, int64_t length);
void lime_write_text(FILE *file, const char *type, int flags, const char *text);

#endif
