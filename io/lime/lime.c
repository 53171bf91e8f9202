#include "io/lime/lime.h"

#include "lib/device/pool.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_BYTES = 16 << 20, MAX_RECORDS = 10000 };

bool lime_has_magic(const char start[4])
{
    return memcmp(start, LIME_SIGNATURE, 4) == 0;
}

/* c-lime ends the program at some faulty headers, so it never sees one. */
static bool is_header_at(int64_t at, FILE *file, struct status *status)
{
    char bytes[LIME_HEADER_BYTES + 1] = "";
    const size_t got = fseeko(file, at, SEEK_SET) ? 0 : fread(bytes, 1, LIME_HEADER_BYTES, file);
    if (got < LIME_HEADER_BYTES && got == strspn(bytes, " \r\n") && got > 0)
        return false; /* some files end in a newline */
    if (got < LIME_HEADER_BYTES)
        status_fail(status, BAD_INPUT, "the file is cut short in the LIME header at byte %lld",
                    (long long)at);
    if (memcmp(bytes, LIME_SIGNATURE, sizeof LIME_SIGNATURE - 1) != 0)
        status_fail(status, BAD_INPUT, "the file is corrupt: no LIME record begins at byte %lld",
                    (long long)at);
    return !status->code;
}

bool lime_next(struct lime_record *record, FILE *file, int64_t file_size, struct status *status)
{
    const int64_t at = record->offset + (record->length + 7) / 8 * 8;
    if (status->code || at >= file_size || !is_header_at(at, file, status))
        return false;
    uint64_t length = 0;
    *record = (struct lime_record){.number = record->number + 1, .offset = at + LIME_HEADER_BYTES};
    if (fseeko(file, at, SEEK_SET) || !framing_read(file, record->type, &length))
        status_fail(status, MACHINE_FAILED, "cannot read the LIME header at byte %lld", (long long)at);
    for (char *c = record->type; *c; c++)
        *c = (char)(*c >= ' ' && *c <= '~' ? *c : '?');
    if (record->number > MAX_RECORDS)
        status_fail(status, BAD_INPUT, "the file is over the limit of %d LIME records", MAX_RECORDS);
    if (length > (uint64_t)(file_size - record->offset))
        status_fail(status, BAD_INPUT,
                    "the file is cut short: its record \"%s\" has %llu bytes, but only %lld follow",
                    record->type, (unsigned long long)length, (long long)(file_size - record->offset));
    record->length = (int64_t)length;
    return !status->code;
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
