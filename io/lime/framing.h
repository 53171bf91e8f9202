/* The bytes of LIME's record headers, by our own code or by c-lime: a program links one of the two. Both work
 * at the file's position, and return false on a failure. */
#ifndef IO_LIME_FRAMING_H
#define IO_LIME_FRAMING_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { LIME_HEADER_BYTES = 144, LIME_TYPE_BYTES = 128 };
enum { LIME_OPENS_MESSAGE = 0x8000, LIME_CLOSES_MESSAGE = 0x4000 };

/* Magic number and version 1. */
#define LIME_SIGNATURE "\x45\x67\x89\xab\x00\x01"

/* For messages. */
extern const char framing_name[];

/* The header must be whole, and begin with LIME_SIGNATURE. The type need not end in a NUL. */
bool framing_read(FILE *file, char type[LIME_TYPE_BYTES], uint64_t *length);

/* Also writes the payload and its padding, unless that is NULL. */
bool framing_write(FILE *file, const char *type, int flags, const void *payload, uint64_t length);

#endif
