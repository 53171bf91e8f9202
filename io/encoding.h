/* Real numbers as files hold them. */
#ifndef IO_ENCODING_H
#define IO_ENCODING_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct encoding {
    int bytes; /* 4 or 8 */
    bool big_endian;
};

static inline uint32_t in_file_order32(uint32_t word, struct encoding encoding)
{
    return encoding.big_endian ? htobe32(word) : htole32(word);
}

static inline uint64_t in_file_order64(uint64_t word, struct encoding encoding)
{
    return encoding.big_endian ? htobe64(word) : htole64(word);
}

union bits32 {
    float value;
    uint32_t word;
};

union bits64 {
    double value;
    uint64_t word;
};

static inline void decode_reals(double *to, const char *from, int count, struct encoding encoding)
{
    for (int i = 0; i < count; i++, from += encoding.bytes) {
        uint32_t narrow;
        uint64_t wide;
        if (encoding.bytes == 4) {
            memcpy(&narrow, from, sizeof narrow);
            to[i] = (union bits32){.word = in_file_order32(narrow, encoding)}.value;
        } else {
            memcpy(&wide, from, sizeof wide);
            to[i] = (union bits64){.word = in_file_order64(wide, encoding)}.value;
        }
    }
}

static inline void encode_reals(char *to, const double *from, int count, struct encoding encoding)
{
    for (int i = 0; i < count; i++, to += encoding.bytes) {
        if (encoding.bytes == 4)
            memcpy(to, &(uint32_t){in_file_order32((union bits32){(float)from[i]}.word, encoding)}, 4);
        else
            memcpy(to, &(uint64_t){in_file_order64((union bits64){from[i]}.word, encoding)}, 8);
    }
}

#endif
