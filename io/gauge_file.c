#include "io/gauge_file.h"

#include "io/field_reader.h"
#include "io/hdf5/hdf5_field.h"
#include "io/lime/scidac.h"
#include "io/link_order.h"
#include "io/plain/nersc.h"
#include "io/plain/raw_gauge.h"
#include "io/su3_check.h"

static void decode_links(const struct site_format *format, int site, char *bytes)
{
    su3 *links = host_links_of(format->field, site);
    const int reals = format->reals / 4;
    for (int mu = 0; mu < 4; mu++) {
        decode_reals((double *)&links[mu], bytes + mu * site_bytes(format) / 4, reals, format->encoding);
        if (reals < 18)
            links[mu] = su3_with_third_row(links[mu]);
    }
}

static void encode_links(const struct site_format *format, int site, char *bytes)
{
    encode_reals(bytes, (const double *)host_links_of(format->field, site), format->reals, format->encoding);
}

/* Whatever Quiver has stored can be read again. The checksum shows that the links are still those, unless the
 * stamp says that they were in SU(3): then another program has kept the stamp and changed the links. */
static void check_su3(const struct host_gauge *gauge, const struct field_file *input,
                      const struct field_header *header, struct domain *domain)
{
    const struct stray_links strays = find_stray_links(gauge, SU3_TOLERANCE, domain);
    const bool was_stored_so =
        header->is_stamped && !header->is_in_su3 && header->checksum_kind != NO_CHECKSUM;
    if (strays.count && was_stored_so)
        status_log(domain->status, LOG_WARNING, "%s is read as Quiver stored it, but %s", input->path,
                   strays.description);
    else if (strays.count)
        status_fail(domain->status, BAD_INPUT,
                    "the file is damaged or no gauge field: %s. If such links are meant, admit them with "
                    "links=\"any\" in <gauge>, <any_links>true</any_links> in Chroma's dialect, --any-links "
                    "or qv_gauge_read_any",
                    strays.description);
}

/* Headers state averages to as few as six digits. openQCD's is exact, and stands in for a checksum. */
static void check_average(const char *name, double stated, double measured, const char *path,
                          const struct field_header *header, struct status *status)
{
    const double tolerance = header->format == OPENQCD_FORMAT ? 1e-10 : 1e-5;
    const bool differs = fabs(stated - measured) > tolerance; /* not if none is stated, which is NaN */
    if (!differs)
        return;
    if (header->averages_may_be_stale && header->checksum_kind != NO_CHECKSUM)
        status_log(status, LOG_WARNING,
                   "%s states the %s %.12g, but its links give %.12g; their checksum is good, so the stated "
                   "value is out of date",
                   path, name, stated, measured);
    else
        status_fail(status, BAD_INPUT, "its header states the %s %.12g, but the links give %.12g", name,
                    stated, measured);
}

static void check_averages(const struct gauge_averages *averages, const char *path,
                           const struct field_header *header, struct status *status)
{
    if (has_schroedinger_boundaries(header, averages->plaquette))
        status_fail(status, BAD_INPUT,
                    "it has the boundaries of the Schroedinger functional (openQCD's SF or open-SF), which "
                    "are not supported: they explain why it states the plaquette %.10g, while its links give "
                    "%.10g",
                    header->plaquette, averages->plaquette);
    check_average("plaquette", header->plaquette, averages->plaquette, path, header, status);
    check_average("link trace", header->link_trace, averages->link, path, header, status);
}

static int read_links(struct host_gauge *gauge, const struct field_file *input,
                      const struct field_header *header, struct domain *domain)
{
    if (is_raw_format(header->format))
        return read_raw_links(gauge, input, header, domain);
    return field_file_read((struct site_format){.convert = decode_links, .field = gauge}, input, header,
                           domain);
}

static void check_links(const struct host_gauge *gauge, const struct gauge_averages *averages,
                        const struct field_file *input, const struct field_header *header,
                        struct domain *domain)
{
    struct status *status = domain->status;
    const bool must_be_su3 = !input->admits_any_links;
    const bool has_unnamed_axes = header->format == HDF5_FORMAT && isnan(header->plaquette);
    if (!isfinite(averages->plaquette))
        status_fail(status, BAD_INPUT, "its links hold NaN or infinity");
    if (!status->code && must_be_su3)
        check_su3(gauge, input, header, domain);
    if (!status->code)
        check_averages(averages, input->path, header, status);
    if (!status->code && must_be_su3 && has_unnamed_axes)
        check_order_of_axes(gauge, domain);
}

int gauge_file_read(struct host_gauge *gauge, struct gauge_averages *averages, const struct field_file *input,
                    const struct field_header *header, struct domain *domain)
{
    if (domain->device.dry)
        return SUCCESS;
    if (!read_links(gauge, input, header, domain)) {
        host_gauge_fill_margins(gauge, domain);
        if (!measure_host_gauge(averages, gauge, domain))
            check_links(gauge, averages, input, header, domain);
    }
    return status_locate(domain->status, "%s", input->path);
}

int gauge_file_write(const struct host_gauge *gauge, const struct gauge_averages *averages,
                     const struct field_file *output, const char *description, struct domain *domain)
{
    const bool wide = output->precision == DOUBLE;
    const struct site_format format = {
        .encoding = {.bytes = wide ? 8 : 4, .big_endian = output->format != HDF5_FORMAT},
        .reals = 4 * sizeof(su3) / sizeof(double),
        .checksum = output->format == NERSC_FORMAT ? WORD_SUM : SCIDAC_CHECKSUM,
        .convert = encode_links,
        .field = gauge};
    /* The margin in the tolerance is for rounding to the file's precision. */
    struct field_file file = *output;
    file.is_in_su3 = !find_stray_links(gauge, 0.9 * SU3_TOLERANCE, domain).count;
    /* Some readers hold a header's averages to nine digits, so they must be those of the stored links. */
    struct gauge_averages stored = *averages;
    if (!wide && file.format != LIME_FORMAT)
        measure_host_gauge_in_single(&stored, gauge, domain);
    if (comm_agree(&domain->comm))
        return status_locate(domain->status, "%s", file.path);
    if (file.format == NERSC_FORMAT)
        return nersc_write(&format, &stored, &file, domain);
    if (file.format == HDF5_FORMAT)
        return hdf5_write_field(&format, description, &stored.plaquette, &file, domain);
    const struct short_text stamp = file_xml(&file);
    const struct scidac_file records = {.fields = 1,
                                        .formats = &format,
                                        .record_xmls = &description,
                                        .file_xml = stamp.text,
                                        .datatype = wide ? "QDP_D3_ColorMatrix" : "QDP_F3_ColorMatrix",
                                        .spins = 1,
                                        .count = 4};
    return scidac_write(&records, &file, domain);
}
