#include "io/field_reader.h"

#include "io/hdf5/hdf5_field.h"
#include "lib/base/text.h"

#include <errno.h>
#include <zlib.h>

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
    if (part->column == NO_COLUMN)
        format.convert = NULL;
    if (header->format == HDF5_FORMAT)
        return hdf5_read_field(&format, &located, domain, found);
    return move_sites_at(domain, &format, READING, input->path, part->offset, found);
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

/* Of so many bytes from the file's position on, or of those that it has. */
static uint32_t crc_of_next(FILE *file, int64_t bytes)
{
    unsigned char block[1 << 16];
    uint32_t crc = 0;
    while (bytes > 0) {
        const size_t got =
            fread(block, 1, bytes < (int64_t)sizeof block ? (size_t)bytes : sizeof block, file);
        if (!got)
            break;
        crc = crc32(crc, block, got);
        bytes -= (int64_t)got;
    }
    return crc;
}

uint32_t field_file_crc(const char *path, const struct field_header *header, int64_t most, struct comm *comm)
{
    uint32_t crc = 0;
    if (comm->rank == 0) {
        FILE *file = fopen(path, "rb");
        if (file && !fseeko(file, header->part->offset, SEEK_SET))
            crc = crc_of_next(file, header->bytes < most ? header->bytes : most);
        if (!file || !close_stream(file))
            status_fail(comm->status, MACHINE_FAILED, "cannot read %s: %s", path, strerror(errno));
    }
    comm_broadcast(comm, &crc, sizeof crc);
    comm_agree(comm);
    return crc;
}
