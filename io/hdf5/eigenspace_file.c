#include "io/hdf5/eigenspace_file.h"

#include "io/file_xml.h"
#include "io/hdf5/h5_output.h"
#include "io/sites.h"
#include "lib/fields/transfer.h"

#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdlib.h>

#define VECTORS "eigenvectors"

/* ---- The header's attributes ---- */

static const struct attribute {
    const char *name;
    size_t offset;
    bool is_real; /* or else an int, or an enumeration */
    bool is_of_search;
} attributes[] = {
#define AT(member) offsetof(struct eigenspace_header, member)
    {"vectors", AT(plan.search.wanted), .is_real = false},
    {"tolerance", AT(plan.search.tolerance), .is_real = true},
    {"precision", AT(plan.precision), .is_real = false},
    {"form", AT(plan.form), .is_real = false},
    {"parity", AT(plan.parity), .is_real = false},
    {"signature_re", AT(signature.re), .is_real = true},
    {"signature_im", AT(signature.im), .is_real = true},
    {"signature_scale", AT(signature.scale), .is_real = true},
    {"top", AT(top), .is_real = true},
    {"block", AT(plan.search.block), .is_of_search = true},
    {"basis", AT(plan.search.length), .is_of_search = true},
    {"filter_bottom", AT(state.filter.bottom), .is_real = true, .is_of_search = true},
    {"filter_cut", AT(state.filter.cut), .is_real = true, .is_of_search = true},
    {"filter_top", AT(state.filter.top), .is_real = true, .is_of_search = true},
    {"filter_degree", AT(state.filter.degree), .is_of_search = true},
    {"locked", AT(state.locked), .is_of_search = true},
    {"size", AT(state.size), .is_of_search = true},
    {"coupled", AT(state.coupled), .is_of_search = true},
    {"draws", AT(state.draws), .is_of_search = true},
#undef AT
};

static void put_attributes(struct h5_file *h5, hid_t set, const struct eigenspace_header *header)
{
    for (const struct attribute *a = attributes; a < attributes + COUNT_OF(attributes); a++) {
        const void *member = (const char *)header + a->offset;
        if (!a->is_of_search || !header->is_complete)
            h5_put_real(h5, set, a->name, a->is_real ? *(const double *)member : *(const int *)member);
    }
}

static void get_attributes(struct h5_file *h5, hid_t set, struct eigenspace_header *header)
{
    for (const struct attribute *a = attributes; a < attributes + COUNT_OF(attributes); a++) {
        if (a->is_of_search && header->is_complete)
            continue;
        void *member = (char *)header + a->offset;
        const double value = h5_get_real(h5, set, a->name);
        if (a->is_real ? !isfinite(value) : !(value >= 0 && value < INT_MAX / 4))
            status_fail(h5->status, BAD_INPUT, "its attribute \"%s\" is missing or corrupt", a->name);
        else if (a->is_real)
            *(double *)member = value;
        else
            *(int *)member = (int)value;
    }
}

static bool has_one_parity(const struct eigenspace_header *header)
{
    return header->plan.form != WHOLE;
}

static int64_t vector_bytes(const struct eigenspace_header *header)
{
    return box_volume(header->lattice) * header->site_numbers * header->real_bytes *
           (has_one_parity(header) ? 1 : 2);
}

/* ---- What passes between an eigenspace and its file ---- */

struct contents {
    struct eigenspace_header header;
    const struct field_file *file;
    struct domain *domain;
    const struct shared_basis *basis;
    int pairs, vectors; /* that pass */
    double *values, *residuals;
    double complex *h; /* NULL, or that of a search */

    struct pool scratch;
    struct checksum *checksums; /* by vector */
    struct field wide, spare;   /* the first has all sites */
    double *numbers;            /* of one vector */
    struct plain_layout layout;
};

/* `header` and `file` are set. The caller agrees on a failure. */
static void open_contents(struct contents *contents, const struct eigenspace *eigenspace)
{
    const struct search *search = eigenspace->search;
    const struct space *space = &eigenspace->space;
    const struct eigenspace_header *header = &contents->header;
    contents->domain = eigenspace->domain;
    contents->basis = search ? &search->lanczos.basis : &eigenspace->vectors;
    contents->pairs = search ? header->state.locked : eigenspace->plan.search.wanted;
    contents->vectors = search ? header->vectors : contents->pairs;
    contents->values = search ? search->values : eigenspace->values;
    contents->residuals = search ? search->residuals : eigenspace->residuals;
    contents->h = search ? search->lanczos.h : NULL;

    struct pool *scratch = &contents->scratch;
    const enum site_order orders[] = {[EVEN_SITES] = EVEN_ONLY, ODD_ONLY, LEXICOGRAPHIC};
    *scratch = (struct pool){.device = &contents->domain->device};
    contents->layout = (struct plain_layout){.order = orders[space->sites],
                                             .volume = contents->domain->geometry.volume,
                                             .numbers = 2 * header->site_numbers,
                                             .stride = header->site_numbers * sizeof(dcomplex)};
    contents->checksums = pool_take(scratch, HOST_MEMORY, contents->vectors * sizeof(struct checksum));
    contents->wide = field_of_zeros(scratch, space_on(*space, ALL_SITES), DOUBLE, 1);
    contents->spare = field_like(scratch, &contents->basis->head, 1);
    contents->numbers = pool_take(scratch, HOST_MEMORY, plain_span(&contents->layout));
}

static void encode_site(const struct site_format *format, int site, char *bytes)
{
    const struct contents *contents = format->field;
    encode_reals(bytes, contents->numbers + (size_t)site * format->reals, format->reals, format->encoding);
}

static void decode_site(const struct site_format *format, int site, char *bytes)
{
    const struct contents *contents = format->field;
    decode_reals(contents->numbers + (size_t)site * format->reals, bytes, format->reals, format->encoding);
}

/* Moves one vector between `numbers`, if there are any, and the file. On one parity, the sites 2 n and 2 n +
 * 1 have one record between them, so each counts as half of that. */
static struct checksum move_vector(const struct contents *contents, const char *path, int number,
                                   enum access access)
{
    const struct eigenspace_header *header = &contents->header;
    struct site_format format = {.encoding = {.bytes = header->real_bytes},
                                 .reals = header->site_numbers * (has_one_parity(header) ? 1 : 2),
                                 .checksum = SCIDAC_CHECKSUM,
                                 .field = contents};
    if (contents->numbers)
        format.convert = access == WRITING ? encode_site : decode_site;
    struct checksum checksum = {0};
    move_sites_at(contents->domain, &format, access, path, header->offset + number * vector_bytes(header),
                  &checksum);
    return checksum;
}

/* A table in the file, which is the first rows and columns of one in memory or has more rows than that. */
struct table {
    const char *name;
    hid_t type;
    void *numbers;
    int rank;
    hsize_t rows, columns, stride;
};

static void move_table(struct h5_file *h5, const struct table *table, enum access access)
{
    const hsize_t start[2] = {0}, count[2] = {table->rows, table->columns};
    const hid_t set = access == WRITING
                          ? h5_create_dataset(h5, table->name, table->type, table->rank, count, false)
                          : h5_kept(h5, H5Dopen2(h5->file, table->name, H5P_DEFAULT));
    const hid_t on_disk = h5_kept(h5, H5Dget_space(set));
    if (!h5->status->code && H5Sget_simple_extent_ndims(on_disk) != table->rank)
        status_fail(h5->status, BAD_INPUT, "its dataset \"%s\" has a wrong shape", table->name);
    if (h5->status->code || !table->rows)
        return;
    const hid_t in_memory =
        h5_kept(h5, H5Screate_simple(table->rank, (hsize_t[]){table->rows, table->stride}, NULL));
    h5_checked(h5, H5Sselect_hyperslab(on_disk, H5S_SELECT_SET, start, NULL, count, NULL));
    h5_checked(h5, H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, start, NULL, count, NULL));
    h5_checked(h5, access == WRITING
                       ? H5Dwrite(set, table->type, in_memory, on_disk, H5P_DEFAULT, table->numbers)
                       : H5Dread(set, table->type, in_memory, on_disk, H5P_DEFAULT, table->numbers));
}

static void move_tables(struct h5_file *h5, const struct contents *c, enum access access)
{
    const hsize_t size = c->header.state.size, length = c->h ? c->basis->length : 0;
    const struct table tables[] = {
        {"eigenvalues", H5T_NATIVE_DOUBLE, c->values, .rank = 1, .rows = c->pairs},
        {"residuals", H5T_NATIVE_DOUBLE, c->residuals, .rank = 1, .rows = c->pairs},
        {"checksums", H5T_NATIVE_UINT32, c->checksums, .rank = 2, .rows = c->vectors, .columns = 2,
         .stride = 2},
        {"projected_filter", H5T_NATIVE_DOUBLE, c->h, .rank = 2, .rows = size, .columns = 2 * size,
         .stride = 2 * length},
    };
    for (int n = 0; n < COUNT_OF(tables); n++)
        if (tables[n].numbers)
            move_table(h5, &tables[n], access);
}

/* ---- Writing ---- */

static struct eigenspace_header header_of(const struct eigenspace *eigenspace)
{
    const struct search *search = eigenspace->search;
    struct eigenspace_header header = {.plan = eigenspace->plan,
                                       .is_complete = !search,
                                       .lattice = {XYZT(eigenspace->domain->geometry.global)},
                                       .site_numbers = site_numbers(&eigenspace->space),
                                       .signature = eigenspace->signature,
                                       .top = eigenspace->top,
                                       .vectors = eigenspace->plan.search.wanted,
                                       .real_bytes = (int)word_bytes(eigenspace->vectors.head.precision)};
    if (search) {
        header.state = search->lanczos.state;
        header.vectors = header.state.size + search->plan.block;
    }
    return header;
}

static void put_vectors(struct h5_file *h5, void *content)
{
    struct contents *contents = content;
    struct eigenspace_header *header = &contents->header;
    const int *lattice = header->lattice;
    const hsize_t shape[] = {header->vectors,
                             lattice[3],
                             lattice[2],
                             lattice[1],
                             has_one_parity(header) ? lattice[0] / 2 : lattice[0],
                             header->site_numbers};
    const hid_t set =
        h5_create_dataset(h5, VECTORS, h5_complex_type(h5, header->real_bytes), COUNT_OF(shape), shape, true);
    h5_put_text(h5, set, "file_xml", file_xml(contents->file).text);
    put_attributes(h5, set, header);
    header->offset = h5_checked(h5, (int64_t)H5Dget_offset(set));
}

static void fill_vectors(const char *path, void *content)
{
    struct contents *contents = content;
    struct domain *domain = contents->domain;
    const struct columns one = first_columns(1);
    comm_broadcast(&domain->comm, &contents->header.offset, sizeof contents->header.offset);
    for (int n = 0; n < contents->vectors && !comm_agree(&domain->comm); n++) {
        widen_vectors(&contents->wide, contents->basis, n, &contents->spare, &one);
        field_export((void *[]){contents->numbers}, &contents->wide, 1, &contents->layout);
        contents->checksums[n] = move_vector(contents, path, n, WRITING);
    }
}

static void put_tables(struct h5_file *h5, void *content)
{
    move_tables(h5, content, WRITING);
}

static void check_vectors(const char *path, void *content)
{
    const struct contents *contents = content;
    for (int n = 0; n < contents->vectors && !comm_agree(&contents->domain->comm); n++)
        confirm_written(contents->checksums[n], move_vector(contents, path, n, READING),
                        contents->domain->status);
}

int eigenspace_file_write(const struct eigenspace *eigenspace, const struct field_file *output)
{
    struct domain *domain = eigenspace->domain;
    if (!eigenspace->is_complete && !eigenspace->search)
        return status_fail(domain->status, BAD_INPUT, "the eigenspace is empty: find its vectors first");
    const struct field_file file = {.path = output->path, .format = HDF5_FORMAT, .inputs = output->inputs};
    struct contents contents = {.header = header_of(eigenspace), .file = &file};
    const int64_t vectors = contents.header.vectors, size = contents.header.state.size;
    const struct h5_object object = {.bytes =
                                         vectors * (vector_bytes(&contents.header) + 24) + 16 * size * size,
                                     .put = put_vectors,
                                     .fill = fill_vectors,
                                     .finish = put_tables,
                                     .check = check_vectors,
                                     .content = &contents};
    open_contents(&contents, eigenspace);
    if (!comm_agree(&domain->comm) && !domain->device.dry)
        h5_write_object(&object, &file, &domain->comm);
    pool_release(&contents.scratch);
    return domain->status->code;
}

/* ---- Reading ---- */

static void get_shape(struct h5_file *h5, hid_t set, struct eigenspace_header *header)
{
    enum { RANK = 6 };
    const hid_t space = h5_kept(h5, H5Dget_space(set)), type = h5_kept(h5, H5Dget_type(set));
    hsize_t shape[RANK] = {0};
    if (H5Sget_simple_extent_ndims(space) == RANK)
        H5Sget_simple_extent_dims(space, shape, NULL);
    for (int n = 0; n < RANK; n++)
        if (shape[n] < 1 || shape[n] > SHRT_MAX)
            status_fail(h5->status, BAD_INPUT, "its dataset \"" VECTORS "\" has a wrong shape");
    header->vectors = (int)shape[0];
    for (int mu = 0; mu < 4; mu++)
        header->lattice[mu] = (int)shape[4 - mu] * (mu == 0 && has_one_parity(header) ? 2 : 1);
    header->site_numbers = (int)shape[5];

    header->real_bytes = H5Tget_size(type) == sizeof(dcomplex) ? sizeof(double) : sizeof(float);
    header->offset = (int64_t)H5Dget_offset(set);
    if (H5Tequal(type, h5_complex_type(h5, header->real_bytes)) <= 0 || header->offset < 0)
        status_fail(h5->status, BAD_INPUT,
                    "its vectors must be little-endian complex numbers, without chunks or compression");
}

static bool is_consistent(const struct eigenspace_header *header)
{
    const struct eigenspace_plan *plan = &header->plan;
    const struct lanczos_state *state = &header->state;
    const struct filter *filter = &state->filter;
    if ((plan->precision != DOUBLE && plan->precision != SINGLE) || plan->form > FOLDED || plan->parity > ODD)
        return false;
    if (header->is_complete)
        return header->vectors == plan->search.wanted &&
               header->real_bytes == (int)word_bytes(plan->precision);
    return header->vectors == state->size + plan->search.block && header->real_bytes == sizeof(double) &&
           plan->search.block > 0 && header->vectors + plan->search.block <= plan->search.length &&
           state->locked <= plan->search.wanted && state->locked <= state->coupled &&
           state->coupled <= state->size && filter->degree % 2 && filter->degree <= MAX_DEGREE &&
           filter->bottom < filter->cut && filter->cut < filter->top;
}

static void get_header(struct h5_file *h5, struct eigenspace_header *header)
{
    struct status *status = h5->status;
    if (!status->code && !h5_has(h5, VECTORS))
        status_fail(status, BAD_INPUT, "it holds no eigenspace");
    const hid_t set = h5_kept(h5, H5Dopen2(h5->file, VECTORS, H5P_DEFAULT));
    char *xml = h5_get_text(h5, set, "file_xml");
    struct field_header stamp = {0};
    take_stamp(&stamp, xml, status);
    free(xml);
    if (status->code)
        return;
    header->inputs = stamp.inputs;
    header->is_complete = !h5_has(h5, "projected_filter");
    get_attributes(h5, set, header);
    get_shape(h5, set, header);
    if (!is_consistent(header))
        status_fail(status, BAD_INPUT, "its attributes contradict each other");
}

int eigenspace_file_header(struct eigenspace_header *header, const char *path, struct comm *comm)
{
    *header = (struct eigenspace_header){0};
    if (comm_agree(comm))
        return comm->status->code;
    if (comm->rank == 0) {
        struct h5_file h5;
        h5_open(&h5, path, MPI_COMM_SELF, comm->status);
        get_header(&h5, header);
        h5_close(&h5);
        status_locate(comm->status, "%s", path);
    }
    comm_broadcast(comm, header, sizeof *header);
    return comm_agree(comm);
}

int check_header_against_plan(const struct eigenspace_header *header, const struct eigenspace_plan *plan,
                              struct status *status)
{
    const struct search_plan *has = &header->plan.search, *wants = &plan->search;
    if (header->plan.form != plan->form || header->plan.parity != plan->parity)
        return status_fail(status, BAD_INPUT, "its eigenspace is of another action, form or parity");
    if (header->is_complete ? has->wanted < wants->wanted : has->wanted != wants->wanted)
        return status_fail(status, BAD_INPUT, "its eigenspace has %d vectors, and not %d", has->wanted,
                           wants->wanted);
    if (has->tolerance > wants->tolerance)
        return status_fail(status, BAD_INPUT, "its eigenspace has the tolerance %g, and not %g",
                           has->tolerance, wants->tolerance);
    if (header->real_bytes < (int)word_bytes(plan->precision))
        return status_fail(status, BAD_INPUT, "its eigenspace is in single precision, and not in double");
    return SUCCESS;
}

/* A search goes on with the block and the basis that it had. */
static int adopt_header(struct eigenspace *eigenspace, const struct eigenspace_header *header,
                        const struct fermion *exact)
{
    const struct eigenspace_header own = header_of(eigenspace);
    struct status *status = eigenspace->domain->status;
    if (memcmp(header->lattice, own.lattice, sizeof own.lattice) != 0)
        return status_fail(status, BAD_INPUT, "its lattice is %d %d %d %d, and not %d %d %d %d",
                           XYZT(header->lattice), XYZT(own.lattice));
    if (header->site_numbers != own.site_numbers)
        return status_fail(status, BAD_INPUT, "the eigenspace belongs to another kind of quark");
    if (check_header_against_plan(header, &eigenspace->plan, status) ||
        check_signature(header->signature, own.signature, exact))
        return status->code;

    eigenspace->top = header->top;
    if (header->is_complete) {
        eigenspace_take_vectors(eigenspace);
        return status->code;
    }
    eigenspace->plan.search.block = header->plan.search.block;
    eigenspace->plan.search.length = header->plan.search.length;
    if (!search_complete_plan(&eigenspace->plan.search, &eigenspace->space, status))
        eigenspace_take_search(eigenspace);
    if (eigenspace->search)
        eigenspace->search->lanczos.state = header->state;
    return status->code;
}

static void get_tables(struct contents *contents, const char *path)
{
    struct comm *comm = &contents->domain->comm;
    if (comm->rank == 0) {
        struct h5_file h5;
        h5_open(&h5, path, MPI_COMM_SELF, comm->status);
        move_tables(&h5, contents, READING);
        h5_close(&h5);
    }
    if (contents->pairs) {
        comm_broadcast(comm, contents->values, contents->pairs * sizeof(double));
        comm_broadcast(comm, contents->residuals, contents->pairs * sizeof(double));
    }
    comm_broadcast(comm, contents->checksums, contents->vectors * sizeof(struct checksum));
    for (int column = 0; contents->h && column < contents->header.state.size; column++)
        comm_broadcast(comm, contents->h + (size_t)column * contents->basis->length,
                       contents->header.state.size * sizeof *contents->h);
}

static void read_vector(const struct contents *contents, const char *path, int number)
{
    if (!same_checksum(move_vector(contents, path, number, READING), contents->checksums[number]))
        status_fail(contents->domain->status, BAD_INPUT, "the checksum of its vector %d is wrong", number);
}

static void get_vectors(struct contents *contents, const char *path)
{
    struct domain *domain = contents->domain;
    const struct columns one = first_columns(1);
    for (int n = 0; n < contents->vectors && !comm_agree(&domain->comm); n++) {
        struct field vector = shared_vector(contents->basis, n);
        read_vector(contents, path, n);
        field_import(&contents->wide, (const void *[]){contents->numbers}, 1, &contents->layout);
        field_narrow(&vector, NULL, &contents->wide, &one);
    }
}

int eigenspace_file_read(struct eigenspace *eigenspace, const struct fermion *exact, const char *path)
{
    struct domain *domain = eigenspace->domain;
    struct contents contents = {0};
    if (eigenspace_file_header(&contents.header, path, &domain->comm))
        return domain->status->code;
    if (!adopt_header(eigenspace, &contents.header, exact))
        open_contents(&contents, eigenspace);
    if (!comm_agree(&domain->comm) && !domain->device.dry) {
        get_tables(&contents, path);
        get_vectors(&contents, path);
    }
    pool_release(&contents.scratch);
    if (!comm_agree(&domain->comm) && contents.header.is_complete)
        eigenspace_confirm(eigenspace, exact);
    if (domain->status->code)
        eigenspace_forget(eigenspace);
    return status_locate(domain->status, "%s", path);
}

int eigenspace_file_check(const struct eigenspace_header *header, const char *path, struct domain *domain)
{
    struct pool scratch = {.device = &domain->device};
    struct contents contents = {
        .header = *header,
        .domain = domain,
        .vectors = header->vectors,
        .checksums = pool_take(&scratch, HOST_MEMORY, header->vectors * sizeof(struct checksum))};
    if (!comm_agree(&domain->comm))
        get_tables(&contents, path);
    for (int n = 0; n < contents.vectors && !comm_agree(&domain->comm); n++)
        read_vector(&contents, path, n);
    pool_release(&scratch);
    return status_locate(domain->status, "%s", path);
}
