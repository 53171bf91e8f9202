#include "io/field_header.h"

#include <stdlib.h>

void field_header_release(struct field_header *header)
{
    free(header->description);
    header->description = NULL;
}

bool parse_checksum_word(const char *text, uint32_t *word)
{
    char *end;
    const unsigned long long value = strtoull(text, &end, 16);
    *word = (uint32_t)value;
    return end != text && !*end && value == *word;
}

int64_t bytes_of_last_links(FILE *file, int64_t offset, int64_t file_size)
{
    enum { UNIT = 96 }; /* a site's links take a multiple of it, with any precision and rows */
    static const char filling[] = " \t\r\n"; /* and its NUL */
    const int64_t bytes = file_size - offset, extra = bytes % UNIT;
    char tail[UNIT];
    bool is_filling =
        extra > 0 && !fseeko(file, file_size - extra, SEEK_SET) && fread(tail, extra, 1, file) == 1;
    for (int n = 0; n < extra && is_filling; n++)
        is_filling = memchr(filling, tail[n], sizeof filling);
    return is_filling ? bytes - extra : bytes;
}
