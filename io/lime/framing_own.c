#include "io/lime/framing.h"

#include <endian.h>
#include <string.h>

/* Big-endian. */
struct header {
    char signature[sizeof LIME_SIGNATURE - 1];
    uint16_t flags;
    uint64_t length;
    char type[LIME_TYPE_BYTES];
};
_Static_assert(sizeof(struct header) == LIME_HEADER_BYTES, "a LIME header has no padding");

const char framing_name[] = "built-in";

bool framing_read(FILE *file, char type[LIME_TYPE_BYTES], uint64_t *length)
{
    struct header header;
    if (fread(&header, sizeof header, 1, file) != 1)
        return false;
    memcpy(type, header.type, sizeof header.type);
    *length = be64toh(header.length);
    return true;
}

bool framing_write(FILE *file, const char *type, int flags, const void *payload, uint64_t length)
{
    struct header header = {.flags = htobe16(flags), .length = htobe64(length)};
    memcpy(header.signature, LIME_SIGNATURE, sizeof header.signature);
    snprintf(header.type, sizeof header.type, "%s", type);
    fwrite(&header, sizeof header, 1, file);
    if (payload) {
        fwrite(payload, 1, length, file);
        fwrite((char[8]){0}, 1, -length % 8, file);
    }
    return !ferror(file);
}
