/* The bytes of a small big-endian file, which one rank gathers in memory and then writes whole. */
#ifndef IO_CHROMA_BYTE_LIST_H
#define IO_CHROMA_BYTE_LIST_H

#include "lib/base/status.h"
#include "lib/base/su3.h"

/* All zero, it is empty. */
struct byte_list {
    char *bytes;
    size_t size, room;
    bool has_failed; /* memory ran out */
};

void put_bytes(struct byte_list *list, const void *bytes, size_t size);
void put_int16(struct byte_list *list, int value);
void put_int32(struct byte_list *list, uint32_t value);

/* As two numbers in single precision. */
void put_complex(struct byte_list *list, dcomplex value);

/* The file appears only when it is whole. Both leave the list empty. */
int byte_list_write(struct byte_list *list, const char *path, struct status *status);
void byte_list_release(struct byte_list *list);

#endif
