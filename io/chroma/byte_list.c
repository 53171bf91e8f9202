#include "io/chroma/byte_list.h"

#include "io/encoding.h"
#include "io/staged_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void put_bytes(struct byte_list *list, const void *bytes, size_t size)
{
    if (!list->has_failed && list->size + size > list->room) {
        const size_t room = 2 * (list->size + size);
        char *larger = realloc(list->bytes, room);
        list->has_failed = !larger;
        if (larger) {
            list->bytes = larger;
            list->room = room;
        }
    }
    if (list->has_failed || !size)
        return;
    memcpy(list->bytes + list->size, bytes, size);
    list->size += size;
}

void put_int16(struct byte_list *list, int value)
{
    put_bytes(list, &(uint16_t){htobe16((uint16_t)value)}, sizeof(uint16_t));
}

void put_int32(struct byte_list *list, uint32_t value)
{
    put_bytes(list, &(uint32_t){htobe32(value)}, sizeof(uint32_t));
}

void put_complex(struct byte_list *list, dcomplex value)
{
    char bytes[2 * sizeof(float)];
    encode_reals(bytes, (const double[]){value.re, value.im}, 2,
                 (struct encoding){.bytes = sizeof(float), .big_endian = true});
    put_bytes(list, bytes, sizeof bytes);
}

static void fill(const char *path, const struct byte_list *list, struct status *status)
{
    FILE *file = fopen(path, "r+");
    const bool is_written = file && fwrite(list->bytes, 1, list->size, file) == list->size;
    const bool is_closed = file && !fclose(file);
    if (!is_written || !is_closed)
        status_fail(status, MACHINE_FAILED, "cannot write it: %s", strerror(errno));
}

int byte_list_write(struct byte_list *list, const char *path, struct status *status)
{
    struct staged_file staged = {.path = path};
    if (list->has_failed)
        status_fail(status, MACHINE_FAILED, "out of host memory for its contents");
    else if (!staged_file_create(&staged, path, (int64_t)list->size, status))
        fill(staged.temporary, list, status);
    if (staged_file_finish(&staged, status))
        status_locate(status, "%s", path);
    byte_list_release(list);
    return status->code;
}

void byte_list_release(struct byte_list *list)
{
    free(list->bytes);
    *list = (struct byte_list){0};
}
