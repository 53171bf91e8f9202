#include "io/field_inspection.h"

#include "io/hdf5/hdf5_field.h"
#include "io/lime/ildg.h"
#include "io/lime/lime.h"
#include "io/mapped_links.h"
#include "io/mpi_path.h"
#include "io/plain/milc.h"
#include "io/plain/nersc.h"
#include "io/plain/raw_gauge.h"
#include "io/unreadable.h"
#include "lib/base/text.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Extents that are unknown are all zero. */
static bool are_known(const int lattice[4])
{
    return lattice[0] || lattice[1] || lattice[2] || lattice[3];
}

/* Gives the header the expected extents if it has none, and else compares them. */
static int check_extents(struct field_header *header, const int expected[4], struct status *status)
{
    if (!are_known(header->lattice) && !are_known(expected))
        return status_fail(status, BAD_INPUT, "the file does not state its extents, so they must be given");
    if (!are_known(header->lattice))
        memcpy(header->lattice, expected, sizeof header->lattice);
    if (are_known(expected) && memcmp(header->lattice, expected, sizeof header->lattice) != 0)
        return status_fail(status, BAD_INPUT,
                           "its lattice is %d %d %d %d, not the %d %d %d %d that was asked for",
                           XYZT(header->lattice), XYZT(expected));
    for (int mu = 0; mu < 4; mu++)
        if (header->lattice[mu] < 1 || header->lattice[mu] > MAX_EXTENT)
            return status_fail(status, BAD_INPUT,
                               "its lattice is %d %d %d %d, but each extent must be from 1 to %d",
                               XYZT(header->lattice), MAX_EXTENT);
    return SUCCESS;
}

/* In one part of the file. */
static int reals_of_site(const struct field_header *header, const struct field_file *input)
{
    if (!input->is_propagator)
        return GAUGE_SITE_REALS / 3 * header->rows;
    return header->format == USQCD_FORMAT ? 2 * propagator_shape(input->quarks).record
                                          : field_site_reals(input);
}

static const char *content_of_site(const struct field_file *input)
{
    if (!input->is_propagator)
        return "SU(3) links";
    return input->quarks == OF_SPINORS ? "spinors or their 12x12 matrices"
                                       : "colour vectors or their 3x3 matrices";
}

/* The size tells the precision, if nothing else does. */
static int check_sizes(struct field_header *header, const struct field_file *input, const int lattice[4],
                       struct status *status)
{
    if (check_extents(header, lattice, status))
        return status->code;
    const char *quarks = input->is_fermion ? "fermion" : "propagator";
    header->reals = reals_of_site(header, input);
    double reals = header->reals;
    for (int mu = 0; mu < 4; mu++)
        reals *= header->lattice[mu];
    if (!header->encoding.bytes)
        header->encoding.bytes = (double)header->bytes == 4 * reals ? 4 : 8;
    const double needed = reals * header->encoding.bytes;
    if ((double)header->bytes != needed)
        return status_fail(
            status, BAD_INPUT,
            "the file is %s or no %s: it has %lld bytes of data, but %s on %d %d %d %d take %.0f",
            (double)header->bytes < needed ? "cut short" : "corrupt",
            input->is_propagator ? quarks : "gauge field", (long long)header->bytes, content_of_site(input),
            XYZT(header->lattice), needed);
    return SUCCESS;
}

/* OPENQCD_FORMAT stands for DDalphaAMG's too, and LIME_FORMAT for USQCD's. */
static int format_of(FILE *file)
{
    char start[SIGNATURE_BYTES] = "";
    const bool is_long = fread(start, sizeof start, 1, file) == 1;
    rewind(file);
    if (lime_has_magic(start))
        return LIME_FORMAT;
    if (!strncmp(start, "BEGIN_HEADER", 12))
        return NERSC_FORMAT;
    if (milc_has_magic(start))
        return MILC_FORMAT;
    if (!strncmp(start, "\211HDF", 4))
        return HDF5_FORMAT;
    if (is_long && raw_header_is_plausible(start))
        return OPENQCD_FORMAT;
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

static int refuse_other_quarks(enum quark_kind held, enum quark_kind wanted, struct status *status)
{
    return status_fail(status, BAD_INPUT,
                       "it holds a propagator of %s quarks, but this is a job of %s quarks",
                       propagator_shape(held).quarks, propagator_shape(wanted).quarks);
}

static int read_stated(struct field_header *header, const struct field_file *input, FILE *file,
                       int64_t file_size, struct status *status)
{
    const int format = format_of(file);
    header->format = format == OPENQCD_FORMAT ? input->format : (enum file_format)format;
    const bool may_hold_propagator = format == LIME_FORMAT || format == HDF5_FORMAT;
    if (format == UNKNOWN_FORMAT || (input->is_propagator && !may_hold_propagator))
        refuse_unknown_content(input, file, status);
    else if (format == OPENQCD_FORMAT)
        read_raw_header(header, file, file_size, status);
    else if (is_raw_format(input->format))
        status_fail(status, BAD_INPUT, "it is not in the format that was named");
    else if (format == HDF5_FORMAT)
        read_hdf5_header(header, input, status);
    else if (format == LIME_FORMAT)
        read_lime_header(header, file, file_size, status);
    else if (format == NERSC_FORMAT)
        read_nersc_header(header, file, file_size, status);
    else
        read_milc_header(header, file, file_size, status);
    if (header->format == USQCD_FORMAT && !input->is_propagator)
        status_fail(status, BAD_INPUT, "it holds a propagator, and no gauge field");
    if (header->format == USQCD_FORMAT && header->quarks != input->quarks)
        refuse_other_quarks(header->quarks, input->quarks, status);
    if (input->is_fermion && header->format != LIME_FORMAT)
        status_fail(status, BAD_INPUT, "it is no SciDAC file of one fermion");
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
        const bool is_bare = !are_known(header->lattice) && header->format != HDF5_FORMAT;
        header->averages_may_be_stale &= !is_bare; /* a checksum does not cover the extents that are given */
        const bool holds_su3_links = !input->is_propagator && !input->admits_any_links;
        check_sizes(header, input, lattice, status);
        if (!status->code && is_bare && holds_su3_links)
            check_order_of_extents(header, file, facts.st_size, status);
    }
    fclose(file);
    return status->code;
}

static struct field_header empty_header(void)
{
    return (struct field_header){.rows = 3, .parts = 1, .plaquette = NAN, .link_trace = NAN};
}

/* One rank does this. `otherwise` if the file is a propagator of no kind. */
static enum quark_kind quarks_that_fit(struct field_file input, const int lattice[4],
                                       enum quark_kind otherwise)
{
    for (input.quarks = 0; input.quarks < QUARK_KINDS; input.quarks++) {
        struct field_header header = empty_header();
        const bool fits = !read_header(&header, &input, lattice, &(struct status){0});
        field_header_release(&header);
        if (fits)
            return input.quarks;
    }
    return otherwise;
}

enum quark_kind quarks_in_file(const struct field_file *input, const int lattice[4], struct comm *comm)
{
    enum quark_kind kind = comm->rank == 0 ? quarks_that_fit(*input, lattice, input->quarks) : input->quarks;
    comm_broadcast(comm, &kind, sizeof kind);
    return kind;
}

/* A propagator of other quarks has the wrong size or shape, and would be called corrupt. */
static void blame_other_quarks(const struct field_file *input, const int lattice[4], struct status *status)
{
    const enum quark_kind held = quarks_that_fit(*input, lattice, input->quarks);
    if (held == input->quarks)
        return;
    status_clear(status);
    refuse_other_quarks(held, input->quarks, status);
}

int field_file_inspect(struct field_header *header, const struct field_file *input, const int lattice[4],
                       struct comm *comm)
{
    const bool may_have_other_quarks = input->is_propagator && !comm->status->code;
    *header = empty_header();
    if (comm->rank == 0 && read_header(header, input, lattice, comm->status) == BAD_INPUT &&
        may_have_other_quarks)
        blame_other_quarks(input, lattice, comm->status);
    char *description = header->description;
    size_t length = description ? strlen(description) : 0;
    comm_broadcast(comm, header, sizeof *header);
    header->description = description;
    comm_share_text(comm, &header->description, &length);
    if (!length)
        field_header_release(header);
    return status_locate(comm->status, "%s", input->path);
}
