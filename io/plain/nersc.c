#include "io/plain/nersc.h"

#include "io/file_xml.h"
#include "io/framed_file.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_HEADER_BYTES = 1 << 20 };

enum byte_order { UNKNOWN_ORDER, BIG_END_FIRST, LITTLE_END_FIRST };

/* A bare IEEE32 or IEEE64 is big-endian to MILC and SZIN, but little-endian to Grid. */
static bool take_encoding(struct field_header *header, enum byte_order *order, const char *value)
{
    const bool wide = !strncmp(value, "IEEE64", 6);
    if (!wide && strncmp(value, "IEEE32", 6) != 0)
        return false;
    const char *suffix = value + 6;
    header->encoding.bytes = wide ? 8 : 4;
    *order = UNKNOWN_ORDER;
    if (!strcmp(suffix, "BIG"))
        *order = BIG_END_FIRST;
    if (!strcmp(suffix, "LITTLE"))
        *order = LITTLE_END_FIRST;
    return *order != UNKNOWN_ORDER || !*suffix;
}

/* In the wrong order a number's last digits become its exponent, so few are of a size that links have. This
 * needs just the first numbers, where trying the checksum would need all; the checksum then confirms it. */
static enum byte_order order_of_numbers(const struct field_header *header, FILE *file)
{
    enum { SAMPLE = 1024 };
    char bytes[SAMPLE * sizeof(double)];
    double numbers[SAMPLE];
    const int width = header->encoding.bytes;
    const int count =
        fseeko(file, header->part->offset, SEEK_SET) ? 0 : (int)fread(bytes, width, SAMPLE, file);
    int ordinary[2] = {0, 0};
    for (int big = 0; big < 2; big++) {
        decode_reals(numbers, bytes, count, (struct encoding){.bytes = width, .big_endian = big});
        for (int n = 0; n < count; n++)
            ordinary[big] += fabs(numbers[n]) > 1e-6 && fabs(numbers[n]) < 1e3;
    }
    for (int big = 0; big < 2; big++)
        if (ordinary[big] > 2 * ordinary[!big] + count / 32)
            return big ? BIG_END_FIRST : LITTLE_END_FIRST;
    return UNKNOWN_ORDER;
}

/* False if the key is known and its value is not valid. */
static bool take_entry(struct field_header *header, enum byte_order *order, const char *key,
                       const char *value)
{
    if (!strncmp(key, "DIMENSION_", 10) && key[10] >= '1' && key[10] <= '4' && !key[11])
        return parse_ints(value, &header->lattice[key[10] - '1'], 1);
    if (!strcmp(key, "DATATYPE")) {
        header->rows = !strcmp(value, "4D_SU3_GAUGE") ? 2 : !strcmp(value, "4D_SU3_GAUGE_3x3") ? 3 : 0;
        return header->rows > 0;
    }
    if (!strcmp(key, "FLOATING_POINT"))
        return take_encoding(header, order, value);
    if (!*value)
        return true;
    if (!strcmp(key, "CHECKSUM")) {
        header->checksum_kind = WORD_SUM;
        return parse_checksum_word(value, &header->part->checksum.word[0]);
    }
    if (!strcmp(key, "PLAQUETTE"))
        return parse_reals(value, &header->plaquette, 1);
    if (!strcmp(key, "LINK_TRACE"))
        return parse_reals(value, &header->link_trace, 1);
    if (!strcmp(key, "QUIVER_INPUTS"))
        header->inputs = strtoull(value, NULL, 16);
    if (!strcmp(key, "QUIVER_SU3"))
        header->is_in_su3 = !strcmp(value, "true");
    if (!strcmp(key, "QUIVER_FORMAT_VERSION")) {
        header->is_stamped = true;
        return !strcmp(value, FORMAT_VERSION);
    }
    return true;
}

/* The file stands at the first link. */
static int finish_header(struct field_header *header, enum byte_order stated, FILE *file, int64_t file_size,
                         struct status *status)
{
    if (!header->rows)
        return status_fail(status, BAD_INPUT, "its header has no DATATYPE");
    header->part->offset = ftello(file);
    header->bytes = bytes_of_last_links(file, header->part->offset, file_size);
    /* A zero is a placeholder, except on Quiver's unit links, whose words often do add up to it. */
    if (!header->part->checksum.word[0] && !(header->is_stamped && header->plaquette == 1))
        header->checksum_kind = NO_CHECKSUM;
    const enum byte_order found = order_of_numbers(header, file);
    header->encoding.big_endian = (stated ? stated : found) != LITTLE_END_FIRST;
    if (stated && found && found != stated)
        return status_fail(status, BAD_INPUT,
                           "its numbers are %s-endian, but its FLOATING_POINT says otherwise",
                           found == BIG_END_FIRST ? "big" : "little");
    return SUCCESS;
}

int read_nersc_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status)
{
    snprintf(header->name, sizeof header->name, "NERSC");
    header->encoding.bytes = 4;
    header->rows = 0;
    enum byte_order order = UNKNOWN_ORDER;
    char line[4096];
    for (int number = 1; ftello(file) < MAX_HEADER_BYTES && fgets(line, sizeof line, file); number++) {
        char *equals = strchr(line, '=');
        if (equals) {
            *equals = '\0';
            const char *key = trimmed(line), *value = trimmed(equals + 1);
            if (!take_entry(header, &order, key, value))
                return status_fail(status, BAD_INPUT, "line %d of its header has the unusable %s \"%s\"",
                                   number, key, value);
        } else if (!strcmp(trimmed(line), "END_HEADER")) {
            return finish_header(header, order, file, file_size, status);
        }
    }
    return status_fail(
        status, BAD_INPUT,
        "the file is cut short or corrupt: its header has no END_HEADER within the limit of %d bytes",
        MAX_HEADER_BYTES);
}

struct content {
    const struct field_file *output;
    const struct gauge_averages *averages;
    const int *lattice;
};

static bool put_header(FILE *out, const void *self, int n, const struct part *parts)
{
    const struct content *content = self;
    if (n)
        return true;
    fputs("BEGIN_HEADER\nHDR_VERSION = 1.0\nDATATYPE = 4D_SU3_GAUGE_3x3\nSTORAGE_FORMAT = 1.0\n", out);
    for (int mu = 0; mu < 4; mu++)
        fprintf(out, "DIMENSION_%d = %d\nBOUNDARY_%d = PERIODIC\n", mu + 1, content->lattice[mu], mu + 1);
    fprintf(out,
            "CHECKSUM = %08x\nLINK_TRACE = %.12e\nPLAQUETTE = %#.12g\nFLOATING_POINT = IEEE%dBIG\n"
            "ENSEMBLE_ID = unknown\nENSEMBLE_LABEL = unknown\nSEQUENCE_NUMBER = 0\nCREATOR = "
            "Quiver " PACKAGE_VERSION "\nQUIVER_FORMAT_VERSION = " FORMAT_VERSION
            "\nQUIVER_INPUTS = %016" PRIx64 "\n%sEND_HEADER\n",
            parts->checksum.word[0], content->averages->link, content->averages->plaquette,
            content->output->precision == DOUBLE ? 64 : 32, content->output->inputs,
            content->output->is_in_su3 ? "QUIVER_SU3 = true\n" : "");
    return !ferror(out);
}

int nersc_write(const struct site_format *format, const struct gauge_averages *averages,
                const struct field_file *output, struct domain *domain)
{
    const struct content content = {output, averages, domain->geometry.global};
    return framed_file_write(&(struct framed_file){1, format, put_header, &content}, output->path, domain);
}
