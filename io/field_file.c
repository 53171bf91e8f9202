#include "io/field_file.h"

#include "io/hdf5/hdf5_field.h"
#include "io/lime/lime.h"
#include "io/mapped_links.h"
#include "io/mpi_path.h"
#include "io/unreadable.h"
#include "lib/base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <zlib.h>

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

static bool states_extents(const struct field_header *header)
{
    return memcmp(header->lattice, (int[4]){0}, sizeof header->lattice) != 0;
}

static int check_sizes(struct field_header *header, bool is_propagator, const int lattice[4],
                       struct status *status)
{
    const size_t four = 4 * sizeof *lattice;
    const bool expected = memcmp(lattice, (int[4]){0}, four) != 0;
    if (!states_extents(header)) {
        if (!expected)
            return status_fail(status, BAD_INPUT,
                               "the file does not state its extents, so they must be given");
        memcpy(header->lattice, lattice, four);
    }
    if (expected && memcmp(header->lattice, lattice, four) != 0)
        return status_fail(status, BAD_INPUT,
                           "its lattice is %d %d %d %d, not the %d %d %d %d that was asked for",
                           XYZT(header->lattice), XYZT(lattice));
    header->reals =
        !is_propagator ? 24 * header->rows : 2 * SPINOR * (header->format == USQCD_FORMAT ? 1 : SPINOR);
    double reals = header->reals;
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
            "the file is %s or no %s: it has %lld bytes of data, but %s on %d %d %d %d take %.0f",
            (double)header->bytes < needed ? "cut short" : "corrupt",
            is_propagator ? "propagator" : "gauge field", (long long)header->bytes,
            is_propagator ? "spinors or their 12x12 matrices" : "SU(3) links", XYZT(header->lattice), needed);
    return SUCCESS;
}

enum { UNKNOWN_FORMAT = -1 };

/* OPENQCD_FORMAT stands for DDalphaAMG's too, and LIME_FORMAT for USQCD's. */
static int format_of(FILE *file)
{
    char start[SIGNATURE_BYTES] = "";
    const bool is_long = fread(start, sizeof start, 1, file) == 1;
    rewind(file);
    return lime_has_magic(start)                       ? LIME_FORMAT
           : !strncmp(start, "BEGIN_HEADER", 12)       ? NERSC_FORMAT
           : milc_has_magic(start)                     ? MILC_FORMAT
           : !strncmp(start, "\211HDF", 4)             ? HDF5_FORMAT
           : is_long && raw_header_is_plausible(start) ? OPENQCD_FORMAT
                                                       : UNKNOWN_FORMAT;
}

int format_by_suffix(const char *path)
{
    static const char *const suffixes[] = {".lime", ".ildg", ".h5", ".hdf5", ".nersc"};
    const char *suffix = strrchr(path, '.');
    for (int n = 0; suffix && n < COUNT_OF(suffixes); n++)
        if (!strcasecmp(suffix, suffixes[n]))
            return (int[]){LIME_FORMAT, LIME_FORMAT, HDF5_FORMAT, HDF5_FORMAT, NERSC_FORMAT}[n];
    return UNKNOWN_FORMAT;
}

bool is_field_file(const char *path)
{
    struct stat facts;
    FILE *file = !stat(path, &facts) && S_ISREG(facts.st_mode) ? fopen(path, "rb") : NULL;
    const bool known = file && format_of(file) != UNKNOWN_FORMAT;
    if (file)
        fclose(file);
    return known;
}

static int read_stated(struct field_header *header, const struct field_file *input, FILE *file,
                       int64_t file_size, struct status *status)
{
    const int format = format_of(file);
    header->format = format == OPENQCD_FORMAT ? input->format : (enum file_format)format;
    if (format == UNKNOWN_FORMAT || (input->is_propagator && format > HDF5_FORMAT))
        refuse_unknown_content(input, file, status);
    else if (input->format >= OPENQCD_FORMAT && format != OPENQCD_FORMAT)
        status_fail(status, BAD_INPUT, "it is not in the format that was named");
    else if (format == HDF5_FORMAT)
        read_hdf5_header(header, input, status);
    else
        (format == LIME_FORMAT    ? read_lime_header
         : format == NERSC_FORMAT ? read_nersc_header
         : format == MILC_FORMAT  ? read_milc_header
                                  : read_raw_header)(header, file, file_size, status);
    if (header->format == USQCD_FORMAT && !input->is_propagator)
        status_fail(status, BAD_INPUT, "it holds a propagator, and no gauge field");
    /* Writers that measure nothing put zeros. openQCD and DDalphaAMG always measure. */
    if (header->plaquette == 0 && format != OPENQCD_FORMAT)
        header->plaquette = NAN;
    if (header->link_trace == 0)
        header->link_trace = NAN;
    return status->code;
}

static int read_header(struct field_header *header, const struct field_file *input, const int lattice[4],
                       struct status *status)
{
    struct stat facts;
    if (!stat(input->path, &facts) && !S_ISREG(facts.st_mode))
        return refuse_unopened(input, "it is not a regular file", status);
    if (strlen(basename(input->path)) > MAX_FILE_NAME)
        return status_fail(status, BAD_INPUT, "its name is over the limit of %d bytes", MAX_FILE_NAME);
    FILE *file = fopen(input->path, "rb");
    if (!file)
        return refuse_unopened(input, strerror(errno), status);
    if (!read_stated(header, input, file, facts.st_size, status)) {
        const bool is_bare = !states_extents(header) && header->format != HDF5_FORMAT;
        header->averages_may_be_stale &= !is_bare; /* a checksum does not cover the extents that are given */
        if (!check_sizes(header, input->is_propagator, lattice, status) && is_bare && !input->is_propagator &&
            !input->admits_any_links)
            check_order_of_extents(header, file, facts.st_size, status);
    }
    fclose(file);
    return status->code;
}

int field_file_inspect(struct field_header *header, const struct field_file *input, const int lattice[4],
                       struct comm *comm)
{
    *header = (struct field_header){.rows = 3, .parts = 1, .plaquette = NAN, .link_trace = NAN};
    if (comm->rank == 0)
        read_header(header, input, lattice, comm->status);
    char *description = header->description;
    size_t length = description ? strlen(description) : 0;
    comm_broadcast(comm, header, sizeof *header);
    header->description = description;
    comm_share_text(comm, &header->description, &length);
    if (!length)
        field_header_release(header);
    return status_locate(comm->status, "%s", input->path);
}

void field_header_release(struct field_header *header)
{
    free(header->description);
    header->description = NULL;
}

static void check_checksum(enum checksum_kind kind, struct checksum stated, struct checksum found,
                           struct status *status)
{
    if (kind == NO_CHECKSUM || same_checksum(found, stated))
        return;
    if (kind == WORD_SUM)
        status_fail(status, BAD_INPUT,
                    "the file is corrupt: it states the checksum %08x, but its data give %08x",
                    stated.word[0], found.word[0]);
    else
        status_fail(status, BAD_INPUT,
                    "the file is corrupt: it states the checksum %08x %08x, but its data give %08x %08x",
                    stated.word[0], stated.word[1], found.word[0], found.word[1]);
}

/* With the format's own kind of checksum. */
static int read_part(struct site_format format, const struct field_file *input,
                     const struct field_header *header, const struct part *part, struct domain *domain,
                     struct checksum *found)
{
    struct field_file located = *input;
    located.dataset = *header->dataset ? header->dataset : input->dataset;
    format.encoding = header->encoding;
    format.reals = header->reals;
    format.column = part->column;
    format.convert = part->column == NO_COLUMN ? NULL : format.convert;
    return header->format == HDF5_FORMAT
               ? hdf5_read_field(&format, &located, domain, found)
               : move_sites_at(domain, &format, READING, input->path, part->offset, found);
}

int field_file_read(struct site_format format, const struct field_file *input,
                    const struct field_header *header, struct domain *domain)
{
    struct status *status = domain->status;
    format.checksum = header->checksum_kind;
    for (const struct part *part = header->part; part < header->part + header->parts && !status->code;
         part++) {
        struct checksum found;
        if (!read_part(format, input, header, part, domain, &found))
            check_checksum(format.checksum, part->checksum, found, status);
    }
    if (!status->code && format.checksum == NO_CHECKSUM)
        status_log(status, LOG_WARNING, "%s has no checksum, so damage to it %s go unnoticed", input->path,
                   input->is_propagator || input->admits_any_links ? "may"
                                                                   : "that leaves its links in SU(3) may");
    return status->code;
}

double field_file_bytes(const struct field_file *output, const int lattice[4])
{
    const int reals = !output->is_propagator ? 72 : output->format == USQCD_FORMAT ? 576 : 288;
    return (double)box_volume(lattice) * reals * (output->precision == DOUBLE ? 8 : 4);
}

int domain_open_for_files(struct domain *domain, const int lattice[4], struct comm *comm)
{
    const struct domain_options options = {.grid = {.lattice = {XYZT(lattice)}, .any_extent = true},
                                           .backend = "scalar",
                                           .placement = PLACEMENT_IN_ORDER};
    return domain_open(domain, comm->mpi, &options, comm->status);
}

uint64_t field_file_sum(const struct field_file *input, const struct field_header *header, struct comm *comm)
{
    struct domain domain;
    uint64_t sum = 0;
    domain_open_for_files(&domain, header->lattice, comm);
    for (int n = 0; n < header->parts && !comm_agree(comm); n++) {
        struct checksum found = {0};
        read_part((struct site_format){.checksum = SCIDAC_CHECKSUM}, input, header, &header->part[n], &domain,
                  &found);
        sum = 3 * sum + ((uint64_t)found.word[0] << 32 | found.word[1]);
    }
    domain_close(&domain);
    status_locate(comm->status, "%s", input->path);
    return sum;
}

uint32_t field_file_crc(const char *path, const struct field_header *header, int64_t most, struct comm *comm)
{
    uint32_t crc = 0;
    if (comm->rank == 0) {
        unsigned char block[1 << 16];
        FILE *file = fopen(path, "rb");
        size_t got = file && !fseeko(file, header->part->offset, SEEK_SET);
        for (int64_t left = header->bytes < most ? header->bytes : most; left && got; left -= (int64_t)got) {
            got = fread(block, 1, left < (int64_t)sizeof block ? (size_t)left : sizeof block, file);
            crc = crc32(crc, block, got);
        }
        if (!file || !close_stream(file))
            status_fail(comm->status, MACHINE_FAILED, "cannot read %s: %s", path, strerror(errno));
    }
    comm_broadcast(comm, &crc, sizeof crc);
    comm_agree(comm);
    return crc;
}
