#include "io/plain/raw_gauge.h"

#include "io/field_reader.h"
#include "io/mapped_links.h"

enum { HEADER_BYTES = 24 };

#define ENCODING ((struct encoding){.bytes = sizeof(double), .big_endian = false})

/* The direction that comes n-th in a file. */
static int direction(enum file_format format, int n)
{
    return format == OPENQCD_FORMAT ? (n + 3) % 4 : 3 - n;
}

/* Returns the plaquette. */
static double decode_header(int lattice[4], const char *bytes, enum file_format format)
{
    uint32_t extents[4];
    double plaquette;
    memcpy(extents, bytes, sizeof extents);
    for (int n = 0; n < 4; n++)
        lattice[direction(format, n)] = (int)le32toh(extents[n]);
    decode_reals(&plaquette, bytes + sizeof extents, 1, ENCODING);
    return plaquette / 3;
}

bool raw_header_is_plausible(const char start[SIGNATURE_BYTES])
{
    int lattice[4];
    bool plausible = fabs(decode_header(lattice, start, OPENQCD_FORMAT)) < 1.001;
    for (int mu = 0; mu < 4; mu++)
        plausible &= lattice[mu] >= 1 && lattice[mu] <= MAX_EXTENT;
    return plausible;
}

/* With SF or open-SF boundaries openQCD adds the spatial plaquettes at the time T, which are 1, to the sum
 * over T slices. That raises the mean by 1 / 2T. The temporal ones of the last slice end on that boundary
 * and not on the first slice, which raises it by at most as much again, up to noise. */
bool has_schroedinger_boundaries(const struct field_header *header, double periodic_plaquette)
{
    const double excess = (header->plaquette - periodic_plaquette) * 2 * header->lattice[3];
    return header->format == OPENQCD_FORMAT && excess > 0.8 && excess < 2.2;
}

/* For the distances of two orders' plaquettes from the stated one. */
static bool is_clearly_closer(double own, double other, enum coverage coverage)
{
    if (coverage == SOME_SITES)
        return own < 0.03 && other > 0.15;
    return own < 1e-5 && other > 1e-10 + 100 * own;
}

/* The right order gives the stated plaquette. A sample finds it unless the field is nearly random or nearly
 * smooth; the whole plaquette is checked anyway when the links are read. */
static enum file_format identify(const char *bytes, const struct field_header *header, struct status *status)
{
    struct field_header as[2] = {*header, *header};
    double found[2];
    for (int n = 0; n < 2; n++) {
        as[n].format = n ? DDALPHAAMG_FORMAT : OPENQCD_FORMAT;
        as[n].plaquette = decode_header(as[n].lattice, bytes, as[n].format);
    }
    const double stated = as->plaquette;
    const enum coverage coverages[] = {SOME_SITES, ALL_SITES};
    for (int c = 0; c < COUNT_OF(coverages); c++) {
        for (int n = 0; n < 2; n++)
            found[n] = mapped_plaquette(bytes, &as[n], coverages[c]);
        for (int n = 0; n < 2; n++)
            if (is_clearly_closer(fabs(found[n] - stated), fabs(found[1 - n] - stated), coverages[c]))
                return as[n].format;
    }
    if (fabs(found[0] - stated) < 1e-5 || fabs(found[1] - stated) < 1e-5)
        status_fail(status, BAD_INPUT,
                    "its links give its plaquette both in openQCD's order and in DDalphaAMG's, so its format "
                    "must be named: openqcd or ddalphaamg");
    /* Damage can look like those boundaries. The check of the links will tell them apart. */
    else if (!has_schroedinger_boundaries(&as[0], found[0]))
        status_fail(status, BAD_INPUT,
                    "it states the plaquette %.10g, but its links give %.10g in openQCD's order and %.10g in "
                    "DDalphaAMG's: it is damaged, or has boundaries that are not supported, such as the "
                    "Schroedinger functional's (SF)",
                    stated, found[0], found[1]);
    return OPENQCD_FORMAT;
}

int read_raw_header(struct field_header *header, FILE *file, int64_t file_size, struct status *status)
{
    const char *bytes = map_file(file, file_size, status);
    if (!bytes)
        return status->code;
    const int *lattice = header->lattice;
    decode_header(header->lattice, bytes, OPENQCD_FORMAT);
    header->encoding = ENCODING;
    header->part->offset = HEADER_BYTES;
    header->bytes = bytes_of_last_links(file, HEADER_BYTES, file_size);
    const bool is_whole = (double)header->bytes == 4.0 * sizeof(su3) * (double)box_volume(lattice);
    const bool is_even = (lattice[0] | lattice[1] | lattice[2] | lattice[3]) % 2 == 0;
    if (!is_raw_format(header->format))
        header->format = !is_even   ? DDALPHAAMG_FORMAT
                         : is_whole ? identify(bytes, header, status)
                                    : OPENQCD_FORMAT;
    if (header->format == OPENQCD_FORMAT && !is_even)
        status_fail(status, BAD_INPUT, "it has an odd extent, which no file of openQCD has");
    header->plaquette = decode_header(header->lattice, bytes, header->format);
    snprintf(header->name, sizeof header->name, header->format == OPENQCD_FORMAT ? "openQCD" : "DDalphaAMG");
    unmap_file(bytes, file_size);
    return status->code;
}

static void decode_ddalphaamg(const struct site_format *format, int site, char *bytes)
{
    su3 *links = host_links_of(format->field, site);
    for (int n = 0; n < 4; n++)
        decode_reals((double *)&links[direction(DDALPHAAMG_FORMAT, n)], bytes + n * sizeof(su3), 18,
                     ENCODING);
}

/* To the file, a pair of sites along z is one site, and the axes are z y x t. */
static struct geometry in_openqcd_order(const struct geometry *geometry)
{
    struct geometry file = {.volume = geometry->volume / 2};
    for (int n = 0; n < 4; n++) {
        const int mu = direction(OPENQCD_FORMAT, 3 - n), sites = n ? 1 : 2;
        file.global[n] = geometry->global[mu] / sites;
        file.local[n] = geometry->local[mu] / sites;
        file.origin[n] = geometry->origin[mu] / sites;
    }
    return file;
}

static void decode_openqcd(const struct site_format *format, int pair, char *bytes)
{
    const struct host_gauge *gauge = format->field;
    int p[4];
    box_coordinates(format->geometry->local, pair, p);
    int x[4] = {p[2], p[1], 2 * p[0], p[3]};
    x[2] += parity_of(x) == EVEN; /* the odd site of the pair */
    const struct host_site s = host_locate(&gauge->geometry, (int)box_index(gauge->geometry.local, x));
    for (int n = 0; n < 4; n++, bytes += 2 * sizeof(su3)) {
        const int mu = direction(OPENQCD_FORMAT, n);
        decode_reals((double *)host_link(gauge, s.at, mu), bytes, 18, ENCODING);
        decode_reals((double *)host_link(gauge, s.at + s.backward[mu], mu), bytes + sizeof(su3), 18,
                     ENCODING);
    }
}

/* The links that leave the even sites of a box's last slice were read by the next rank, into its margin. */
static void fetch_last_links(struct host_gauge *gauge, int mu, struct domain *domain)
{
    const struct geometry *geometry = &gauge->geometry;
    const int extent = geometry->local[mu], count = geometry->volume / extent;
    struct pool scratch = {.device = &domain->device};
    su3 *face = pool_take(&scratch, HOST_MEMORY, count * sizeof *face);
    if (!comm_agree(&domain->comm)) {
        for (int n = 0; n < count; n++) {
            const struct host_site s = host_locate(geometry, box_slice_site(geometry->local, mu, 0, n));
            face[n] = *host_link(gauge, s.at + s.backward[mu], mu);
        }
        take_from_next_rank(face, count, mu, domain);
        for (int n = 0; n < count; n++) {
            int x[4];
            const int site = box_slice_site(geometry->local, mu, extent - 1, n);
            box_coordinates(geometry->local, site, x);
            if (parity_of(x) == EVEN)
                host_links_of(gauge, site)[mu] = face[n];
        }
    }
    pool_release(&scratch);
}

int read_raw_links(struct host_gauge *gauge, const struct field_file *input,
                   const struct field_header *header, struct domain *domain)
{
    if (header->format == DDALPHAAMG_FORMAT)
        return field_file_read((struct site_format){.convert = decode_ddalphaamg, .field = gauge}, input,
                               header, domain);
    const struct geometry order = in_openqcd_order(&gauge->geometry);
    struct field_header pairs = *header;
    pairs.reals *= 2;
    field_file_read((struct site_format){.convert = decode_openqcd, .field = gauge, .geometry = &order},
                    input, &pairs, domain);
    for (int mu = 0; mu < 4; mu++)
        if (gauge->geometry.split[mu])
            fetch_last_links(gauge, mu, domain);
    return domain->status->code;
}
