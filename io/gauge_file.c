#include "io/gauge_file.h"

#include "io/lime.h"
#include "io/scidac.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Headers state averages to as few as six digits. */
#define STATED_ACCURACY 1e-5

bool parse_checksum_word(const char *text, uint32_t *word)
{
    char *end;
    const unsigned long long value = strtoull(text, &end, 16);
    *word = (uint32_t)value;
    return end != text && !*end && value == *word;
}

static int check_sizes(struct gauge_header *header, const int lattice[4], struct status *status)
{
    const size_t four = 4 * sizeof *lattice;
    const bool expected = memcmp(lattice, (int[4]){0}, four) != 0;
    if (!memcmp(header->lattice, (int[4]){0}, four)) {
        if (!expected)
            return status_fail(status, BAD_INPUT,
                               "the file does not state its extents, so they must be given");
        memcpy(header->lattice, lattice, four);
    }
    if (expected && memcmp(header->lattice, lattice, four) != 0)
        return status_fail(status, BAD_INPUT,
                           "its lattice is %d %d %d %d, not the %d %d %d %d that was asked for",
                           XYZT(header->lattice), XYZT(lattice));
    double reals = 24.0 * header->rows;
    for (int mu = 0; mu < 4; mu++) {
        if (header->lattice[mu] < 1 || header->lattice[mu] > MAX_EXTENT)
            return status_fail(status, BAD_INPUT,
                               "its lattice is %d %d %d %d, but each extent must be from 1 to %d",
                               XYZT(header->lattice), MAX_EXTENT);
        reals *= header->lattice[mu];
    }
    if (!header->encoding.bytes)
        header->encoding.bytes = (double)header->bytes == 4 * reals ? 4 : 8;
    const double needed = reals * header->encoding.bytes;
    if ((double)header->bytes != needed)
        return status_fail(
            status, BAD_INPUT,
            "the file is %s: it has %lld bytes of data, but SU(3) links on %d %d %d %d take %.0f",
            (double)header->bytes < needed ? "cut short or no gauge field" : "corrupt or no gauge field",
            (long long)header->bytes, XYZT(header->lattice), needed);
    return SUCCESS;
}

static int read_header(struct gauge_header *header, const char *path, struct status *status)
{
    struct stat facts;
    if (!stat(path, &facts) && !S_ISREG(facts.st_mode))
        return status_fail(status, BAD_INPUT, "cannot read the gauge file: it is not a regular file");
    FILE *file = fopen(path, "rb");
    if (!file)
        return status_fail(status, BAD_INPUT, "cannot read the gauge file: %s", strerror(errno));
    char start[sizeof "BEGIN_HEADER"] = "";
    const size_t got = fread(start, 1, sizeof start - 1, file);
    rewind(file);
    if (lime_has_magic(start))
        read_lime_header(header, file, facts.st_size, status);
    else if (!strcmp(start, "BEGIN_HEADER"))
        read_nersc_header(header, file, facts.st_size, status);
    else
        status_fail(status, BAD_INPUT, "the gauge file is %s",
                    got ? "in no known format (ILDG, SciDAC, NERSC)" : "empty");
    fclose(file);
    return status->code;
}

int gauge_file_inspect(struct gauge_header *header, const char *path, const int lattice[4], struct comm *comm)
{
    *header = (struct gauge_header){.rows = 3, .plaquette = NAN, .link_trace = NAN};
    if (comm->rank == 0 && !read_header(header, path, comm->status))
        check_sizes(header, lattice, comm->status);
    char *description = header->description;
    size_t length = description ? strlen(description) : 0;
    comm_broadcast(comm, header, sizeof *header);
    header->description = description;
    comm_share_text(comm, &header->description, &length);
    if (!length)
        gauge_header_release(header);
    return status_locate(comm->status, "%s", path);
}

void gauge_header_release(struct gauge_header *header)
{
    free(header->description);
    header->description = NULL;
}

static void decode_links(const struct site_format *format, int site, char *bytes)
{
    su3 *links = gauge_links_of(format->field, site);
    const int reals = format->reals / 4;
    for (int mu = 0; mu < 4; mu++) {
        decode_reals((double *)&links[mu], bytes + mu * site_bytes(format) / 4, reals, format->encoding);
        if (reals < 18)
            links[mu] = su3_with_third_row(links[mu]);
    }
}

static void encode_links(const struct site_format *format, int site, char *bytes)
{
    encode_reals(bytes, (const double *)gauge_links_of(format->field, site), format->reals, format->encoding);
}

static void check_average(const char *name, double stated, double measured, struct status *status)
{
    if (fabs(stated - measured) > STATED_ACCURACY)
        status_fail(status, BAD_INPUT, "its header states the %s %.10g, but the links give %.10g", name,
                    stated, measured);
}

int gauge_file_read(struct gauge *gauge, struct gauge_averages *averages, const char *path,
                    const struct gauge_header *header, struct domain *domain)
{
    struct status *status = domain->status;
    const struct site_format format = {header->encoding, 24 * header->rows, header->checksum_kind,
                                       decode_links, gauge};
    const uint32_t *stated = header->checksum.word;
    struct checksum found;
    if (domain->device.dry)
        return SUCCESS;
    if (move_sites_at(domain, &format, READING, path, header->offset, &found))
        return status_locate(status, "%s", path);
    if (header->checksum_kind == NO_CHECKSUM)
        status_log(status, LOG_WARNING, "%s has no checksum, so damage to it would go unnoticed", path);
    else if (!same_checksum(found, header->checksum) && header->checksum_kind == WORD_SUM)
        status_fail(status, BAD_INPUT,
                    "the file is corrupt: it states the checksum %08x, but its data give %08x", stated[0],
                    found.word[0]);
    else if (!same_checksum(found, header->checksum))
        status_fail(status, BAD_INPUT,
                    "the file is corrupt: it states the checksum %08x %08x, but its data give %08x %08x",
                    stated[0], stated[1], found.word[0], found.word[1]);

    gauge_fill_margins(gauge, domain);
    if (!measure_gauge(averages, gauge, domain) && !isfinite(averages->plaquette))
        status_fail(status, BAD_INPUT, "its links hold NaN or infinity");
    check_average("plaquette", header->plaquette, averages->plaquette, status);
    check_average("link trace", header->link_trace, averages->link, status);
    return status_locate(status, "%s", path);
}

int gauge_file_write(const struct gauge *gauge, const char *path, enum precision precision,
                     const char *description, struct domain *domain)
{
    const bool wide = precision == DOUBLE;
    const struct scidac_field field = {
        .format = {{wide ? 8 : 4, true}, 72, SCIDAC_CHECKSUM, encode_links, gauge},
        .datatype = wide ? "QDP_D3_ColorMatrix" : "QDP_F3_ColorMatrix",
        .spins = 1,
        .count = 4,
        .is_gauge = true,
        .file_xml = FILE_XML("gauge"),
        .record_xml = description};
    return scidac_write(&field, path, domain);
}
