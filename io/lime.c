#include "io/lime.h"

#include "lib/pool.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define LIME_MAGIC 0x456789abU

enum { MAX_TEXT_BYTES = 16 << 20 };

/* Big-endian. */
struct header {
    uint32_t magic;
    uint16_t version, flags;
    uint64_t length;
    char type[LIME_TYPE_BYTES];
};
_Static_assert(sizeof(struct header) == LIME_HEADER_BYTES, "a LIME header has no padding");

bool lime_has_magic(const char start[4])
{
    return memcmp(start, &(uint32_t){htobe32(LIME_MAGIC)}, 4) == 0;
}

bool lime_next(struct lime_record *record, FILE *file, int64_t file_size, struct status *status)
{
    const int64_t at = lime_end(record->offset, record->length);
    struct header header = {0};
    if (status->code || at >= file_size)
        return false;
    const size_t got = fseeko(file, at, SEEK_SET) ? 0 : fread(&header, 1, sizeof header, file);
    if (got < sizeof header && got == strspn((const char *)&header, " \r\n") && got > 0)
        return false; /* some files end in a newline */
    if (got < sizeof header) {
        status_fail(status, BAD_INPUT, "the file is cut short in the LIME header at byte %lld",
                    (long long)at);
        return false;
    }
    if (be32toh(header.magic) != LIME_MAGIC) {
        status_fail(status, BAD_INPUT, "the file is corrupt: no LIME record begins at byte %lld",
                    (long long)at);
        return false;
    }
    *record = (struct lime_record){.offset = at + LIME_HEADER_BYTES};
    for (int i = 0; i < LIME_TYPE_BYTES && header.type[i]; i++)
        record->type[i] = (char)(header.type[i] >= ' ' && header.type[i] <= '~' ? header.type[i] : '?');
    if (be64toh(header.length) > (uint64_t)(file_size - record->offset)) {
        status_fail(status, BAD_INPUT,
                    "the file is cut short: its record \"%s\" has %llu bytes, but only %lld follow",
                    record->type, (unsigned long long)be64toh(header.length),
                    (long long)(file_size - record->offset));
        return false;
    }
    record->length = (int64_t)be64toh(header.length);
    return true;
}

char *lime_read_text(const struct lime_record *record, FILE *file, struct status *status)
{
    if (record->length > MAX_TEXT_BYTES) {
        status_fail(status, BAD_INPUT, "the record \"%s\" is over the limit of %d bytes", record->type,
                    MAX_TEXT_BYTES);
        return NULL;
    }
    char *text = allocate_handle(status, record->length + 1);
    if (text && (fseeko(file, record->offset, SEEK_SET) ||
                 fread(text, 1, record->length, file) != (size_t)record->length)) {
        status_fail(status, MACHINE_FAILED, "cannot read the record \"%s\"", record->type);
        free(text);
        return NULL;
    }
    return text;
}

void lime_write_header(FILE *file, const char *type, int flags, int64_t length)
{
    struct header header = {htobe32(LIME_MAGIC), htobe16(1), htobe16(flags), htobe64(length), ""};
    snprintf(header.type, sizeof header.type, "%s", type);
    fwrite(&header, sizeof header, 1, file);
}

void lime_write_text(FILE *file, const char *type, int flags, const char *text)
{
    const int64_t length = (int64_t)strlen(text) + 1;
    lime_write_header(file, type, flags, length);
    fwrite(text, 1, length, file);
    fwrite((char[8]){0}, 1, lime_end(0, length) - length, file);
}
