#include "io/propagator_file.h"

#include "io/field_reader.h"
#include "io/hdf5/hdf5_field.h"
#include "io/lime/scidac.h"
#include "lib/fields/window.h"

#include <stdlib.h>

/* What a site_format's `field` is. */
struct passage {
    struct window *window;
    struct field field;
    bool is_by_columns; /* each column in the file is a field of its own */
};

static const struct passage *passage_of(const struct site_format *format)
{
    return format->field;
}

/* Those that one field of the file has. */
static int columns_in(const struct passage *passage)
{
    return passage->is_by_columns ? 1 : shape_of(&passage->field).columns;
}

static void choose_excerpt(const struct site_format *format, int first_site, int sites)
{
    const struct passage *passage = passage_of(format);
    passage->window->excerpt = (struct excerpt){.first_site = first_site,
                                                .sites = sites,
                                                .first_column = passage->is_by_columns ? format->column : 0,
                                                .columns = columns_in(passage)};
}

/* The place of an entry among those of a site. */
static int place_in_file(struct propagator_shape shape, int sink, int source)
{
    const int spins = shape.spins * (sink / 3) + source / 3, colours = 3 * (sink % 3) + source % 3;
    return 9 * spins + colours;
}

/* ---- Writing ---- */

static void fetch_piece(const struct site_format *format, int first_site, int sites)
{
    choose_excerpt(format, first_site, sites);
    window_fill(passage_of(format)->window, &passage_of(format)->field);
}

static void encode_site(const struct site_format *format, int site, char *bytes)
{
    const struct propagator_shape shape = shape_of(&passage_of(format)->field);
    dcomplex matrix[SPINOR * SPINOR];
    for (int source = 0; source < shape.columns; source++) {
        const dcomplex *quark = window_record(passage_of(format)->window, site, source);
        for (int sink = 0; sink < shape.record; sink++)
            matrix[place_in_file(shape, sink, source)] = quark[sink];
    }
    encode_reals(bytes, (const double *)matrix, format->reals, format->encoding);
}

static void encode_column(const struct site_format *format, int site, char *bytes)
{
    const dcomplex *quark = window_record(passage_of(format)->window, site, format->column);
    encode_reals(bytes, &quark->re, format->reals, format->encoding);
}

static struct site_format format_to_write(const struct passage *passage, int column,
                                          const struct field_file *output)
{
    return (struct site_format){.encoding = {.bytes = output->precision == DOUBLE ? 8 : 4,
                                             .big_endian = output->format != HDF5_FORMAT},
                                .reals = 2 * shape_of(&passage->field).record * columns_in(passage),
                                .checksum = SCIDAC_CHECKSUM,
                                .convert = passage->is_by_columns ? encode_column : encode_site,
                                .begin_piece = fetch_piece,
                                .piece_sites = passage->window->max_sites,
                                .field = passage,
                                .column = column};
}

/* What USQCD calls the parts of a file. */
struct usqcd_names {
    const char *file, *type, *solution;
    const char *datatype[2]; /* by enum precision */
    const char *normalisation;
};

static const struct usqcd_names usqcd_names[QUARK_KINDS] = {
    [OF_SPINORS] = {.file = "usqcdPropFile",
                    .type = "USQCD_DiracFermion_Source_Sink_Pairs",
                    .solution = "usqcdPropInfo",
                    .datatype = {[DOUBLE] = "USQCD_D3_DiracFermion", [SINGLE] = "USQCD_F3_DiracFermion"},
                    .normalisation = "mass"},
    [OF_COLOUR_VECTORS] = {.file = "usqcdKSPropFile",
                           .type = "USQCD_ColorVector_Source_Sink_Pairs",
                           .solution = "usqcdKSPropInfo",
                           .datatype = {[DOUBLE] = "USQCD_D3_ColorVector", [SINGLE] = "USQCD_F3_ColorVector"},
                           .normalisation = "2 mass + D"}};

/* Text for free(). */
static char *usqcd_file_xml(const struct field_file *output, const char *record_xml, struct status *status)
{
    const struct usqcd_names *names = &usqcd_names[output->quarks];
    const size_t size = strlen(record_xml) + 1024;
    const char *declaration_end = strncmp(record_xml, "<?", 2) ? NULL : strstr(record_xml, "?>");
    char *xml = allocate_handle(status, size);
    if (xml)
        snprintf(xml, size,
                 XML_DECLARATION "<%s><version>1.0</version><type>%s</type><info>%s<normalisation>%s"
                                 "</normalisation>%s</info></%s>",
                 names->file, names->type, stamp_xml(output).text, names->normalisation,
                 declaration_end ? declaration_end + 2 : record_xml, names->file);
    return xml;
}

static struct short_text usqcd_solution_xml(enum quark_kind quarks, int column)
{
    const char *element = usqcd_names[quarks].solution;
    char spin[32] = "";
    struct short_text xml;
    if (propagator_shape(quarks).spins > 1)
        snprintf(spin, sizeof spin, "<spin>%d</spin>", column / 3);
    snprintf(xml.text, sizeof xml.text,
             XML_DECLARATION "<%s><version>1.0</version>%s<color>%d</color><info></info></%s>", element, spin,
             column % 3, element);
    return xml;
}

static void write_pairs(struct window *window, const struct field *propagator, const struct field *source,
                        const struct field_file *output, const char *record_xml, struct domain *domain)
{
    const struct propagator_shape shape = shape_of(propagator);
    const struct passage of_source = {.window = window, .field = *source, .is_by_columns = true};
    const struct passage of_solution = {.window = window, .field = *propagator, .is_by_columns = true};
    struct site_format formats[MAX_PARTS];
    const char *records[MAX_PARTS];
    struct short_text solution_xml[SPINOR];
    for (int c = 0; c < shape.columns; c++) {
        solution_xml[c] = usqcd_solution_xml(output->quarks, c);
        formats[2 * c] = format_to_write(&of_source, c, output);
        records[2 * c] =
            XML_DECLARATION "<usqcdSourceInfo><version>1.0</version><info></info></usqcdSourceInfo>";
        formats[2 * c + 1] = format_to_write(&of_solution, c, output);
        records[2 * c + 1] = solution_xml[c].text;
    }
    char *xml = usqcd_file_xml(output, record_xml, domain->status);
    scidac_write(&(struct scidac_file){.fields = 2 * shape.columns,
                                       .formats = formats,
                                       .record_xmls = records,
                                       .file_xml = xml,
                                       .datatype = usqcd_names[output->quarks].datatype[output->precision],
                                       .spins = shape.spins,
                                       .count = 1},
                 output, domain);
    free(xml);
}

static void write_whole(struct window *window, const struct field *propagator,
                        const struct field_file *output, const char *record_xml, struct domain *domain)
{
    const struct passage passage = {
        .window = window, .field = *propagator, .is_by_columns = output->is_fermion};
    const struct site_format format = format_to_write(&passage, 0, output);
    if (output->format == HDF5_FORMAT) {
        hdf5_write_field(&format, record_xml, NULL, output, domain);
        return;
    }
    const struct short_text stamp = file_xml(output);
    scidac_write(&(struct scidac_file){.fields = 1,
                                       .formats = &format,
                                       .record_xmls = &record_xml,
                                       .file_xml = stamp.text,
                                       .datatype = "Lattice",
                                       .spins = shape_of(propagator).spins,
                                       .count = 1},
                 output, domain);
}

int propagator_file_write(const struct field *propagator, const struct field *source,
                          const struct field_file *output, const char *record_xml, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct window window = window_create(&scratch, &propagator->space, shape_of(propagator).columns);
    if (!comm_agree(&domain->comm)) {
        if (output->format == USQCD_FORMAT)
            write_pairs(&window, propagator, source, output, record_xml, domain);
        else
            write_whole(&window, propagator, output, record_xml, domain);
    }
    pool_release(&scratch);
    return domain->status->code;
}

/* ---- Reading ---- */

static void deliver_piece(const struct site_format *format)
{
    struct field field = passage_of(format)->field;
    window_apply(passage_of(format)->window, &field);
}

static void decode_column(const struct site_format *format, int site, char *bytes)
{
    dcomplex *quark = window_record(passage_of(format)->window, site, format->column);
    decode_reals(&quark->re, bytes, format->reals, format->encoding);
}

static void decode_site(const struct site_format *format, int site, char *bytes)
{
    const struct propagator_shape shape = shape_of(&passage_of(format)->field);
    dcomplex matrix[SPINOR * SPINOR];
    decode_reals((double *)matrix, bytes, format->reals, format->encoding);
    for (int source = 0; source < shape.columns; source++) {
        dcomplex *quark = window_record(passage_of(format)->window, site, source);
        for (int sink = 0; sink < shape.record; sink++)
            quark[sink] = matrix[place_in_file(shape, sink, source)];
    }
}

int propagator_file_read(struct field *propagator, const struct field_file *input,
                         const struct field_header *header, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct window window = window_create(&scratch, &propagator->space, shape_of(propagator).columns);
    const struct passage passage = {.window = &window,
                                    .field = *propagator,
                                    .is_by_columns = header->format == USQCD_FORMAT || input->is_fermion};
    const struct site_format format = {.convert = passage.is_by_columns ? decode_column : decode_site,
                                       .begin_piece = choose_excerpt,
                                       .end_piece = deliver_piece,
                                       .piece_sites = window.max_sites,
                                       .field = &passage};
    if (!comm_agree(&domain->comm))
        field_file_read(format, input, header, domain);
    pool_release(&scratch);
    return status_locate(domain->status, "%s", input->path);
}

void propagator_file_count_memory(const struct field *propagator)
{
    struct pool scratch = {.device = field_device(propagator)};
    window_create(&scratch, &propagator->space, shape_of(propagator).columns);
    pool_release(&scratch);
}
