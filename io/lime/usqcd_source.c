#include "io/lime/usqcd_source.h"

#include "io/file_xml.h"
#include "io/lime/lime.h"
#include "lib/base/text.h"
#include "lib/fields/window.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

/* A field of the file: the sites from `lower` to `upper`, x fastest. */
struct box {
    int lower[4], upper[4];
    int64_t offset, bytes;
    struct checksum checksum;
};

static struct box whole_lattice(const int lattice[4])
{
    return (struct box){.upper = {lattice[0] - 1, lattice[1] - 1, lattice[2] - 1, lattice[3] - 1}};
}

/* The column whose solution this record announces, or NO_COLUMN. */
static int column_in(const char *xml)
{
    struct short_text value;
    int spin, colour;
    const bool is_solution = parse_ints(tag_value(&value, xml, "spin"), &spin, 1) && spin >= 0 && spin < 4 &&
                             parse_ints(tag_value(&value, xml, "color"), &colour, 1) && colour >= 0 &&
                             colour < 3;
    return is_solution ? 3 * spin + colour : NO_COLUMN;
}

static void find_sources(struct box sources[SPINOR], FILE *file, const int lattice[4], struct status *status)
{
    struct stat facts = {0};
    struct short_text value;
    struct box field = {0}, previous = {0};
    fstat(fileno(file), &facts);
    for (struct lime_record record = {0}; lime_next(&record, file, facts.st_size, status);) {
        if (!strcmp(record.type, "scidac-binary-data")) {
            field.offset = record.offset;
            field.bytes = record.length;
            continue;
        }
        char *xml = strncmp(record.type, "scidac-", 7) ? NULL : lime_read_text(&record, file, status);
        if (xml && !strcmp(record.type, "scidac-private-record-xml")) {
            previous = field;
            field = whole_lattice(lattice);
            if (strstr(xml, "<hyperlower>") &&
                !(parse_ints(tag_value(&value, xml, "hyperlower"), field.lower, 4) &&
                  parse_ints(tag_value(&value, xml, "hyperupper"), field.upper, 4)))
                status_fail(status, BAD_INPUT, "the bounds of a source are corrupt");
        } else if (xml && !strcmp(record.type, "scidac-record-xml") && column_in(xml) != NO_COLUMN) {
            sources[column_in(xml)] = previous;
            field = (struct box){0};
        } else if (xml && !strcmp(record.type, "scidac-checksum")) {
            parse_checksum_word(tag_value(&value, xml, "suma"), &field.checksum.word[0]);
            parse_checksum_word(tag_value(&value, xml, "sumb"), &field.checksum.word[1]);
        }
        free(xml);
    }
}

/* Of a site; 0 unless the box holds spinors within the lattice. */
static int bytes_of_site(const struct box *box, const int lattice[4], int extent[4])
{
    for (int mu = 0; mu < 4; mu++) {
        if (box->lower[mu] < 0 || box->upper[mu] < box->lower[mu] || box->upper[mu] >= lattice[mu])
            return 0;
        extent[mu] = box->upper[mu] - box->lower[mu] + 1;
    }
    for (int bytes = sizeof(float[2 * SPINOR]); bytes <= (int)sizeof(double[2 * SPINOR]); bytes *= 2)
        if (box->bytes == bytes * box_volume(extent))
            return bytes;
    return 0;
}

/* Each site of a box counts in SciDAC's checksum under its number on the whole lattice. */
static void add_to_checksum(struct checksum *checksum, const char *bytes, int count, int64_t site)
{
    const uint32_t crc = crc32(0, (const Bytef *)bytes, count);
    for (int n = 0; n < 2; n++) {
        const int64_t places = site % (n ? 31 : 29);
        checksum->word[n] ^= crc << places | crc >> (-places & 31);
    }
}

/* The state of the reading of one column's box. */
struct reading {
    const struct box *box;
    int extent[4], site_bytes;
    FILE *file;
    int64_t position;         /* of the file */
    struct checksum checksum; /* this rank's share */
};

/* A local site's spinor, which is zero outside the box. */
static void read_site(dcomplex *spinor, int site, struct reading *reading, const struct domain *domain)
{
    int x[4];
    memset(spinor, 0, sizeof(dcomplex[SPINOR]));
    global_coordinates(&domain->geometry, site, x);
    for (int mu = 0; mu < 4; mu++) {
        x[mu] -= reading->box->lower[mu];
        if (x[mu] < 0 || x[mu] >= reading->extent[mu])
            return;
    }

    char bytes[sizeof(dcomplex[SPINOR])];
    const int size = reading->site_bytes;
    const int64_t offset = reading->box->offset + box_index(reading->extent, x) * size;
    const bool is_there = offset == reading->position || fseeko(reading->file, offset, SEEK_SET) == 0;
    if (!is_there || fread(bytes, size, 1, reading->file) != 1) {
        status_fail(domain->status, MACHINE_FAILED, "cannot read a source");
        return;
    }
    reading->position = offset + size;
    add_to_checksum(&reading->checksum, bytes, size, global_site(&domain->geometry, site));
    decode_reals(&spinor->re, bytes, 2 * SPINOR,
                 (struct encoding){.bytes = size / (2 * SPINOR), .big_endian = true});
}

/* This rank's sites of one column. Returns their share of the checksum. */
static struct checksum read_box(struct field *source, int column, struct window *window,
                                const struct box *box, FILE *file, struct domain *domain)
{
    const struct status *status = domain->status;
    const int volume = domain->geometry.volume;
    struct reading reading = {.box = box, .file = file, .position = -1};
    reading.site_bytes = bytes_of_site(box, domain->geometry.global, reading.extent);
    if (!reading.site_bytes)
        status_fail(domain->status, BAD_INPUT, "it does not hold a source of spinors before each solution");
    for (int first = 0; first < volume && !status->code; first += window->max_sites) {
        const int sites = volume - first < window->max_sites ? volume - first : window->max_sites;
        window->excerpt =
            (struct excerpt){.first_site = first, .sites = sites, .first_column = column, .columns = 1};
        for (int site = first; site < first + sites && !status->code; site++)
            read_site(window_record(window, site, column), site, &reading, domain);
        window_apply(window, source);
    }
    return reading.checksum;
}

int usqcd_source_read(struct field *source, const char *path, struct domain *domain)
{
    struct status *status = domain->status;
    struct box sources[SPINOR] = {0};
    struct pool scratch = {.device = &domain->device};
    struct window window = window_create(&scratch, &source->space, 1);
    FILE *file = fopen(path, "rb");
    if (!file)
        status_fail(status, MACHINE_FAILED, "cannot read it: %s", strerror(errno));
    else if (domain->comm.rank == 0)
        find_sources(sources, file, domain->geometry.global, status);
    comm_broadcast(&domain->comm, sources, sizeof sources);
    for (int c = 0; !comm_agree(&domain->comm) && c < SPINOR; c++) {
        struct checksum found = read_box(source, c, &window, &sources[c], file, domain);
        MPI_Allreduce(MPI_IN_PLACE, found.word, 2, MPI_UINT32_T, MPI_BXOR, domain->comm.mpi);
        if (!same_checksum(found, sources[c].checksum))
            status_fail(status, BAD_INPUT, "the file is corrupt: the source of column %d fails its checksum",
                        c);
    }
    if (file)
        fclose(file);
    pool_release(&scratch);
    return status_locate(status, "%s", path);
}
