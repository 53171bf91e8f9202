#include "io/lime/scidac.h"

#include "io/framed_file.h"
#include "io/lime/framing.h"

#include <stdarg.h>

struct content {
    const struct scidac_file *file;
    const struct field_file *output;
    const int *lattice;
};

/* With its NUL, as QIO writes it. */
static bool put_text(FILE *out, const char *type, int flags, const char *text)
{
    return framing_write(out, type, flags, text, strlen(text) + 1);
}

/* Blanks fill it up to where it needs no padding, so that a file cut anywhere is short of some payload. */
static PRINTF_LIKE(4) bool put_xml(FILE *out, const char *type, int flags, const char *format, ...)
{
    char xml[1024] = XML_DECLARATION;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(xml + strlen(xml), sizeof xml / 2, format, arguments);
    va_end(arguments);
    for (size_t length = strlen(xml); length % 8 != 7; length++)
        xml[length] = ' ';
    return put_text(out, type, flags, xml);
}

static bool put_file_records(FILE *out, const struct content *content)
{
    return put_xml(out, "scidac-private-file-xml", LIME_OPENS_MESSAGE,
                   "<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>%d %d %d %d </dims>"
                   "<volfmt>0</volfmt></scidacFile>",
                   XYZT(content->lattice)) &&
           put_text(out, "scidac-file-xml", LIME_CLOSES_MESSAGE, content->file->file_xml);
}

static bool put_ildg_records(FILE *out, const struct content *content)
{
    return put_xml(
               out, "ildg-format", 0,
               "<ildgFormat xmlns=\"http://www.lqcd.org/ildg\"><version>1.0</version><field>su3gauge</field>"
               "<precision>%d</precision><lx>%d</lx><ly>%d</ly><lz>%d</lz><lt>%d</lt></ildgFormat>",
               8 * content->file->formats->encoding.bytes, XYZT(content->lattice)) &&
           put_text(out, "ildg-data-lfn", 0, basename(content->output->path));
}

/* QIO needs a date, but a true one would make the files of equal runs differ. */
static bool put_field_records(FILE *out, const struct content *content, int n)
{
    const struct scidac_file *file = content->file;
    const bool is_gauge = !content->output->is_propagator;
    const size_t bytes = site_bytes(file->formats);
    return put_xml(out, "scidac-private-record-xml", LIME_OPENS_MESSAGE,
                   "<scidacRecord><version>1.1</version><date>not recorded</date><recordtype>0</recordtype>"
                   "<datatype>%s</datatype><precision>%c</precision><colors>3</colors><spins>%d</spins>"
                   "<typesize>%zu</typesize><datacount>%d</datacount></scidacRecord>",
                   file->datatype, file->formats->encoding.bytes == 8 ? 'D' : 'F', file->spins,
                   bytes / file->count, file->count) &&
           put_text(out, "scidac-record-xml", 0, file->record_xmls[n]) &&
           (!is_gauge || put_ildg_records(out, content)) &&
           framing_write(out, is_gauge ? "ildg-binary-data" : "scidac-binary-data", 0, NULL,
                         box_volume(content->lattice) * bytes);
}

static bool put_checksum(FILE *out, struct checksum checksum)
{
    return put_xml(
        out, "scidac-checksum", LIME_CLOSES_MESSAGE,
        "<scidacChecksum><version>1.0</version><suma>%08x</suma><sumb>%08x</sumb></scidacChecksum>",
        checksum.word[0], checksum.word[1]);
}

static bool put_records(FILE *out, const void *self, int n, const struct part *parts)
{
    const struct content *content = self;
    const bool is_put = n == 0 ? put_file_records(out, content) : put_checksum(out, parts[n - 1].checksum);
    if (!is_put || n == content->file->fields)
        return is_put;
    return put_field_records(out, content, n);
}

int scidac_write(const struct scidac_file *file, const struct field_file *output, struct domain *domain)
{
    const struct content content = {.file = file, .output = output, .lattice = domain->geometry.global};
    const struct framed_file framed = {
        .count = file->fields, .formats = file->formats, .put_text = put_records, .content = &content};
    return framed_file_write(&framed, output->path, domain);
}
