#include "io/lime/ildg.h"

#include "io/file_xml.h"
#include "io/lime/lime.h"
#include "io/unreadable.h"
#include "lib/base/text.h"
#include "lib/device/pool.h"

#include <stdlib.h>

struct scan {
    struct field_header *header;
    struct status *status;
    int column;               /* of the field to come */
    int checksums;            /* so far; each belongs to the field before it */
    int64_t bytes[MAX_PARTS]; /* of the fields so far */
    bool has_site_list;       /* as each of QIO's files for one node has */
};

/* Several records may state them. All zero is no statement. */
static void take_extents(struct scan *scan, const int stated[4], const char *record)
{
    int *lattice = scan->header->lattice;
    const size_t four = sizeof scan->header->lattice;
    if (!memcmp(lattice, (int[4]){0}, four))
        memcpy(lattice, stated, four);
    else if (memcmp(lattice, stated, four) != 0 && memcmp(stated, (int[4]){0}, four) != 0)
        status_fail(scan->status, BAD_INPUT,
                    "its %s record states the extents %d %d %d %d, but an earlier record %d %d %d %d", record,
                    XYZT(stated), XYZT(lattice));
}

static void take_ildg_format(struct scan *scan, char *xml)
{
    static const char *const extents[4] = {"lx", "ly", "lz", "lt"};
    struct field_header *header = scan->header;
    struct short_text value;
    int bits = 0, lattice[4] = {0};
    if (header->parts && header->encoding.bytes)
        return;
    bool valid = parse_ints(tag_value(&value, xml, "precision"), &bits, 1) && (bits == 32 || bits == 64);
    for (int mu = 0; mu < 4; mu++)
        valid = valid && parse_ints(tag_value(&value, xml, extents[mu]), &lattice[mu], 1);
    const char *rows = tag_value(&value, xml, "rows");
    if (*rows)
        valid = valid && parse_ints(rows, &header->rows, 1) && (header->rows == 2 || header->rows == 3);
    if (!valid)
        status_fail(
            scan->status, BAD_INPUT,
            "its ildg-format record is corrupt: it lacks a valid precision, extent or number of rows");
    const char *field = tag_value(&value, xml, "field");
    if (*field && strcmp(field, "su3gauge") != 0)
        status_fail(scan->status, BAD_INPUT, "it holds a field of kind \"%s\", not su3gauge", field);
    take_extents(scan, lattice, "ildg-format");
    header->encoding.bytes = bits / 8;
    snprintf(header->name, sizeof header->name, "ILDG");
}

static void take_private_file_xml(struct scan *scan, char *xml)
{
    struct short_text value;
    int lattice[4] = {0};
    if (!parse_ints(tag_value(&value, xml, "dims"), lattice, 4))
        status_fail(scan->status, BAD_INPUT,
                    "its scidac-private-file-xml record does not state four extents");
    take_extents(scan, lattice, "scidac-private-file-xml");
    if (strtol(tag_value(&value, xml, "volfmt"), NULL, 10) != 0)
        refuse_part_of_field(scan->status);
}

/* <dimension> has an <elem> for each extent. The averages beside it are zero in a checkpoint. */
static void take_grid_format(struct scan *scan, char *xml)
{
    char *element = strstr(xml, "<dimension>"), *end = element ? strstr(element, "</dimension>") : NULL;
    if (!end)
        return;
    *end = '\0';
    int lattice[4] = {0}, count = 0;
    bool valid = true;
    for (element = strstr(element, "<elem>"); element && valid; element = strstr(element + 1, "<elem>")) {
        struct short_text value;
        valid = count < 4 && parse_ints(tag_value(&value, element, "elem"), &lattice[count], 1);
        count++;
    }
    if (!valid || count != 4)
        status_fail(scan->status, BAD_INPUT, "its grid-format record does not state four extents");
    take_extents(scan, lattice, "grid-format");
}

static void describe(struct scan *scan, const char *text, size_t length)
{
    free(scan->header->description);
    scan->header->description = allocate_handle(scan->status, length + 1);
    if (scan->header->description)
        memcpy(scan->header->description, text, length);
}

/* Chroma keeps a USQCD propagator's record here. */
static void take_file_xml(struct scan *scan, char *xml)
{
    static const char closing[] = "</Propagator>";
    take_stamp(scan->header, xml, scan->status);
    if (strstr(xml, "<usqcdKSPropFile"))
        scan->header->quarks = OF_COLOUR_VECTORS;
    else if (!strstr(xml, "<usqcdPropFile"))
        return;
    scan->header->format = USQCD_FORMAT;
    snprintf(scan->header->name, sizeof scan->header->name, "USQCD");
    const char *start = strstr(xml, "<Propagator>"), *end = start ? strstr(start, closing) : NULL;
    if (end)
        describe(scan, start, end + strlen(closing) - start);
}

static void take_private_record_xml(struct scan *scan, char *xml)
{
    const char precision = *tag_value(&(struct short_text){""}, xml, "precision");
    scan->header->encoding.bytes = precision == 'F' ? 4 : precision == 'D' ? 8 : 0;
}

static void take_average(double *average, const char *text)
{
    double value;
    if (parse_reals(text, &value, 1))
        *average = value;
}

/* The column whose solution a record of a USQCD file announces. A staggered source may state a colour too. */
static int announced_column(const char *xml, enum quark_kind quarks)
{
    struct short_text value;
    int spin = 0, colour;
    const bool is_solution = quarks == OF_COLOUR_VECTORS
                                 ? strstr(xml, "<usqcdKSPropInfo") != NULL
                                 : parse_ints(tag_value(&value, xml, "spin"), &spin, 1) && (unsigned)spin < 4;
    const bool has_colour = parse_ints(tag_value(&value, xml, "color"), &colour, 1) && (unsigned)colour < 3;
    return is_solution && has_colour ? 3 * spin + colour : NO_COLUMN;
}

static void take_record_xml(struct scan *scan, char *xml)
{
    struct short_text value;
    if (scan->header->format == USQCD_FORMAT) {
        scan->column = announced_column(xml, scan->header->quarks);
        return;
    }
    /* A record within Config_info is that of the links from which these were made. */
    if (strstr(xml, "<usqcdInfo") && !strstr(xml, "<Config_info")) {
        take_average(&scan->header->plaquette, tag_value(&value, xml, "plaq"));
        take_average(&scan->header->link_trace, tag_value(&value, xml, "linktr"));
        /* Quiver passes the record on unchanged, even if it projects the links onto SU(3). */
        scan->header->averages_may_be_stale |= scan->header->is_stamped;
    }
    describe(scan, xml, strlen(xml));
}

/* ETMC's, as XML or as lines of "key = value". Until 2019 tmLQCD could put another field's plaquette here. */
static void take_xlf_info(struct scan *scan, char *text)
{
    scan->header->averages_may_be_stale = true;
    take_average(&scan->header->plaquette, tag_value(&(struct short_text){""}, text, "plaquette"));
    for (char *value; (value = strsep(&text, "\n"));)
        if (!strcmp(trimmed(strsep(&value, "=")), "plaquette") && value)
            take_average(&scan->header->plaquette, value);
}

static void take_checksum(struct scan *scan, char *xml)
{
    struct field_header *header = scan->header;
    struct short_text value;
    if (scan->checksums != header->parts - 1)
        return;
    uint32_t *word = header->part[scan->checksums++].checksum.word;
    header->checksum_kind = SCIDAC_CHECKSUM;
    if (!parse_checksum_word(tag_value(&value, xml, "suma"), &word[0]) ||
        !parse_checksum_word(tag_value(&value, xml, "sumb"), &word[1]))
        status_fail(scan->status, BAD_INPUT, "its checksum record is corrupt");
}

static void take_text(struct scan *scan, const struct lime_record *record, FILE *file)
{
    static const struct {
        const char *type;
        void (*take)(struct scan *, char *text);
        bool leads; /* after a field, it is about another */
    } takers[] = {{.type = "ildg-format", .take = take_ildg_format},
                  {.type = "scidac-checksum", .take = take_checksum},
                  {.type = "grid-format", .take = take_grid_format, .leads = true},
                  {.type = "scidac-private-file-xml", .take = take_private_file_xml, .leads = true},
                  {.type = "scidac-file-xml", .take = take_file_xml, .leads = true},
                  {.type = "scidac-private-record-xml", .take = take_private_record_xml, .leads = true},
                  {.type = "scidac-record-xml", .take = take_record_xml, .leads = true},
                  {.type = "xlf-info", .take = take_xlf_info, .leads = true}};
    const bool is_past = scan->header->parts && scan->header->format != USQCD_FORMAT;
    for (int n = 0; n < COUNT_OF(takers); n++) {
        if (strcmp(record->type, takers[n].type) != 0 || (takers[n].leads && is_past))
            continue;
        char *text = lime_read_text(record, file, scan->status);
        if (text)
            takers[n].take(scan, text);
        free(text);
    }
}

/* Leaves out the sources that are not quarks on the whole lattice. */
static void select_columns(const struct scan *scan)
{
    struct field_header *header = scan->header;
    const int all = propagator_shape(header->quarks).columns;
    int kept = 0, solutions = 0, columns = 0;
    for (int n = 0; n < header->parts; n++)
        if (header->part[n].column != NO_COLUMN)
            header->bytes = scan->bytes[n];
    for (int n = 0; n < header->parts; n++) {
        const int column = header->part[n].column;
        const bool is_solution = column != NO_COLUMN, is_whole = scan->bytes[n] == header->bytes;
        if (is_whole)
            header->part[kept++] = header->part[n];
        if (is_whole && is_solution)
            columns |= 1 << column;
        solutions += is_solution;
    }
    if (solutions != all || columns != (1 << all) - 1 || scan->checksums != header->parts)
        status_fail(scan->status, BAD_INPUT,
                    "the file is cut short, or is not one solution with a checksum for each spin and colour");
    header->parts = kept;
    header->encoding.bytes = 0;
}

int read_lime_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status)
{
    struct scan scan = {.header = header, .status = status};
    snprintf(header->name, sizeof header->name, "SciDAC");
    header->encoding.big_endian = true;
    header->parts = 0;
    for (struct lime_record record = {0}; lime_next(&record, file, file_size, status);) {
        if (strcmp(record.type, "ildg-binary-data") != 0 && strcmp(record.type, "scidac-binary-data") != 0) {
            scan.has_site_list |= !strcmp(record.type, "scidac-sitelist");
            take_text(&scan, &record, file);
        } else if (header->parts == (header->format == USQCD_FORMAT ? MAX_PARTS : 1)) {
            status_log(status, LOG_WARNING, "the file holds several fields; the first is used");
            break;
        } else {
            header->bytes = scan.bytes[header->parts] = record.length;
            header->part[header->parts++] = (struct part){.offset = record.offset, .column = scan.column};
        }
    }
    if (scan.has_site_list && !header->lattice[0])
        refuse_part_of_field(status);
    if (!header->parts)
        status_fail(status, BAD_INPUT,
                    "the file is cut short or holds no field: it has no binary data record");
    if (header->format == USQCD_FORMAT)
        select_columns(&scan);
    return status->code;
}
