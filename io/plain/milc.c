#include "io/plain/milc.h"

enum magic { UNKNOWN_MAGIC, BEFORE_VERSION_5 = 0xe7da, OF_1996 = 0xd12a, SINCE_VERSION_5 = 20103 };

struct milc_header {
    uint32_t magic, lattice[4];
    union {
        struct {
            float couplings[2];
        } before_5;
        struct {
            uint32_t header_bytes, site_order;
        } of_1996;
        struct {
            char date[64];
            uint32_t site_order, sums[2];
        } since_5;
    };
};

static enum magic magic_of(uint32_t word)
{
    return word == BEFORE_VERSION_5 || word == OF_1996 || word == SINCE_VERSION_5 ? (enum magic)word
                                                                                  : UNKNOWN_MAGIC;
}

bool milc_has_magic(const char start[SIGNATURE_BYTES])
{
    uint32_t word;
    memcpy(&word, start, sizeof word);
    return magic_of(be32toh(word)) || magic_of(le32toh(word));
}

/* MILC writes single precision. Chroma writes that of its build, which only the size tells, and zero sums. */
int read_milc_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status)
{
    struct milc_header raw;
    snprintf(header->name, sizeof header->name, "MILC");
    if (fread(&raw, sizeof raw, 1, file) != 1)
        return status_fail(status, BAD_INPUT, "the file is cut short within its header");
    header->encoding.big_endian = magic_of(be32toh(raw.magic));
    for (int mu = 0; mu < 4; mu++)
        header->lattice[mu] = (int)in_file_order32(raw.lattice[mu], header->encoding);
    const enum magic magic = magic_of(in_file_order32(raw.magic, header->encoding));
    if ((magic == SINCE_VERSION_5 && raw.since_5.site_order) || (magic == OF_1996 && raw.of_1996.site_order))
        return status_fail(status, BAD_INPUT, "its sites are not in natural order, which is not supported");
    uint32_t *sums = header->part->checksum.word;
    for (int n = 0; n < 2 && magic == SINCE_VERSION_5; n++)
        sums[n] = in_file_order32(raw.since_5.sums[n], header->encoding);
    header->checksum_kind = sums[0] || sums[1] ? ROTATED_WORDS : NO_CHECKSUM;
    if (magic == SINCE_VERSION_5)
        header->part->offset = sizeof raw;
    else if (magic == OF_1996)
        header->part->offset = in_file_order32(raw.of_1996.header_bytes, header->encoding);
    else
        header->part->offset = offsetof(struct milc_header, before_5) + sizeof raw.before_5;
    if (header->part->offset > file_size)
        return status_fail(status, BAD_INPUT, "the file is cut short within its header");
    header->bytes = bytes_of_last_links(file, header->part->offset, file_size);
    header->encoding.bytes = header->checksum_kind ? 4 : 0;
    return SUCCESS;
}
