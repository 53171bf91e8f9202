#include "io/propagator_file.h"

#include "io/field_reader.h"
#include "io/hdf5/hdf5_field.h"
#include "io/lime/scidac.h"

#include <stdlib.h>

static void encode_site(const struct site_format *format, int site, char *bytes)
{
    const struct propagator *propagator = format->field;
    double matrix[4][4][3][3][2];
    for (int source = 0; source < SPINOR; source++) {
        const double *spinor = propagator->column[source] + (size_t)site * 2 * SPINOR;
        UNROLL
        for (int sink = 0; sink < SPINOR; sink++, spinor += 2)
            memcpy(matrix[sink / 3][source / 3][sink % 3][source % 3], spinor, 2 * sizeof *spinor);
    }
    encode_reals(bytes, (const double *)matrix, format->reals, format->encoding);
}

static double *spinor_of(const struct site_format *format, int site)
{
    return &spinor_at(((const struct propagator *)format->field)->column[format->column], site)->re;
}

static void encode_spinor(const struct site_format *format, int site, char *bytes)
{
    encode_reals(bytes, spinor_of(format, site), format->reals, format->encoding);
}

/* Text for free(). */
static char *usqcd_file_xml(const struct field_file *output, const char *record_xml, struct status *status)
{
    const size_t size = strlen(record_xml) + 1024;
    const char *declaration_end = strncmp(record_xml, "<?", 2) ? NULL : strstr(record_xml, "?>");
    char *xml = allocate_handle(status, size);
    if (xml)
        snprintf(xml, size,
                 XML_DECLARATION
                 "<usqcdPropFile><version>1.0</version><type>USQCD_DiracFermion_Source_Sink_Pairs"
                 "</type><info>%s<normalisation>mass</normalisation>%s</info></usqcdPropFile>",
                 stamp_xml(output).text, declaration_end ? declaration_end + 2 : record_xml);
    return xml;
}

static int write_pairs(const struct propagator *propagator, const struct propagator *source,
                       const struct field_file *output, const char *record_xml, struct domain *domain)
{
    const bool wide = output->precision == DOUBLE;
    struct site_format formats[MAX_PARTS];
    struct short_text solution_xml[SPINOR];
    const char *records[MAX_PARTS];
    for (int n = 0; n < MAX_PARTS; n++) {
        const int c = n / 2;
        formats[n] =
            (struct site_format){{wide ? 8 : 4, true},        2 * SPINOR, SCIDAC_CHECKSUM, encode_spinor,
                                 n % 2 ? propagator : source, .column = c};
        snprintf(solution_xml[c].text, sizeof solution_xml[c].text,
                 XML_DECLARATION "<usqcdPropInfo><version>1.0</version><spin>%d</spin><color>%d</color>"
                                 "<info></info></usqcdPropInfo>",
                 c / 3, c % 3);
        records[n] = n % 2 ? solution_xml[c].text
                           : XML_DECLARATION
                         "<usqcdSourceInfo><version>1.0</version><info></info></usqcdSourceInfo>";
    }
    char *xml = usqcd_file_xml(output, record_xml, domain->status);
    scidac_write(&(struct scidac_file){MAX_PARTS, formats, records, xml,
                                       wide ? "USQCD_D3_DiracFermion" : "USQCD_F3_DiracFermion", 4, 1},
                 output, domain);
    free(xml);
    return domain->status->code;
}

int propagator_file_write(const struct propagator *propagator, const struct propagator *source,
                          const struct field_file *output, const char *record_xml, struct domain *domain)
{
    const struct site_format format = {{output->precision == DOUBLE ? 8 : 4, output->format == LIME_FORMAT},
                                       2 * SPINOR * SPINOR,
                                       SCIDAC_CHECKSUM,
                                       encode_site,
                                       .field = propagator};
    if (output->format == USQCD_FORMAT)
        return write_pairs(propagator, source, output, record_xml, domain);
    if (output->format == HDF5_FORMAT)
        return hdf5_write_field(&format, record_xml, NULL, output, domain);
    const struct short_text stamp = file_xml(output);
    return scidac_write(&(struct scidac_file){1, &format, &record_xml, stamp.text, "Lattice", 4, 1}, output,
                        domain);
}

static void decode_spinor(const struct site_format *format, int site, char *bytes)
{
    decode_reals(spinor_of(format, site), bytes, format->reals, format->encoding);
}

static void decode_site(const struct site_format *format, int site, char *bytes)
{
    const struct propagator *propagator = format->field;
    dcomplex matrix[4][4][3][3];
    decode_reals((double *)matrix, bytes, format->reals, format->encoding);
    for (int source = 0; source < SPINOR; source++)
        for (int sink = 0; sink < SPINOR; sink++)
            spinor_at(propagator->column[source], site)[sink] =
                matrix[sink / 3][source / 3][sink % 3][source % 3];
}

int propagator_file_read(const struct propagator *propagator, const struct field_file *input,
                         const struct field_header *header, struct domain *domain)
{
    field_file_read(
        (struct site_format){.convert = header->format == USQCD_FORMAT ? decode_spinor : decode_site,
                             .field = propagator},
        input, header, domain);
    return status_locate(domain->status, "%s", input->path);
}
