#include "io/hdf5/hdf5_field.h"

#include "io/file_xml.h"
#include "io/hdf5/h5_output.h"
#include "io/hdf5/hdf5_layout.h"
#include "lib/device/pool.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_COMPRESSION = 1032 /* of deflate */ };

struct dataset {
    struct h5_file *h5;
    hid_t id, element;
};

/* QDP++ finds its types by these names. */
static hid_t named_type(struct h5_file *h5, hid_t type, const char *format, int real_bytes)
{
    char name[32];
    snprintf(name, sizeof name, format, real_bytes == 8 ? "Double" : "Float");
    if (!h5_has(h5, name))
        h5_checked(h5, H5Tcommit2(h5->file, name, type, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    return type;
}

static const char *dataset_name(const struct field_file *file)
{
    return file->dataset ? file->dataset : file->is_propagator ? "propagator" : "links";
}

/* Links with a name of their own are for lalibe, and so have QDP++'s nested arrays as propagators do. */
static bool is_nested(const struct field_file *output)
{
    return output->is_propagator || output->dataset;
}

static void create_dataset(struct dataset *set, const struct field_file *output, int real_bytes,
                           const int lattice[4])
{
    struct h5_file *h5 = set->h5;
    int rank = 7;
    set->element = h5_complex_type(h5, real_bytes);
    if (is_nested(output)) {
        const hid_t number = named_type(h5, set->element, ".Complex%s", real_bytes);
        set->element = named_type(h5, h5_kept(h5, H5Tarray_create2(number, 2, (hsize_t[]){3, 3})),
                                  ".ColorMatrix%s3", real_bytes);
        rank = 5;
    }
    if (output->is_propagator)
        rank = 4;
    if (output->is_propagator && propagator_shape(output->quarks).spins > 1)
        set->element = named_type(h5, h5_kept(h5, H5Tarray_create2(set->element, 2, (hsize_t[]){4, 4})),
                                  ".Propagator%s3", real_bytes);
    set->id = h5_create_dataset(h5, dataset_name(output), set->element, rank,
                                (hsize_t[]){lattice[3], lattice[2], lattice[1], lattice[0], 4, 3, 3}, true);
}

static void open_dataset(struct dataset *set, const struct field_file *input)
{
    struct h5_file *h5 = set->h5;
    if (!h5->status->code && !h5_has(h5, dataset_name(input)))
        status_fail(h5->status, BAD_INPUT, "it has no dataset \"%s\"", dataset_name(input));
    set->id = h5_kept(h5, H5Dopen2(h5->file, dataset_name(input), H5P_DEFAULT));
    set->element = h5_kept(h5, H5Dget_type(set->id));
}

static void read_slab(void *file, const struct slab *slab, enum access access, struct status *status)
{
    const struct dataset *set = file;
    struct h5_file spaces = {.status = status, .access = access};
    const hid_t on_disk = h5_kept(&spaces, H5Dget_space(set->id));
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(on_disk, count, NULL);
    for (int mu = 0; mu < 4; mu++) {
        start[3 - mu] = slab->origin[mu];
        count[3 - mu] = slab->extent[mu];
    }
    const hid_t in_memory = h5_kept(&spaces, H5Screate_simple(rank, count, NULL));
    h5_checked(&spaces, H5Sselect_hyperslab(on_disk, H5S_SELECT_SET, start, NULL, count, NULL));
    h5_checked(&spaces, H5Dread(set->id, set->element, in_memory, on_disk, set->h5->transfer, slab->bytes));
    h5_release(&spaces);
}

/* After a read has failed. HDF5 itself speaks only of the folder in which it looked for plug-ins. */
static void blame_missing_filter(struct dataset *set)
{
    const hid_t creation = h5_kept(set->h5, H5Dget_create_plist(set->id));
    for (int n = 0; n < H5Pget_nfilters(creation); n++) {
        char name[64] = "";
        if (H5Zfilter_avail(H5Pget_filter2(creation, n, NULL, NULL, NULL, sizeof name - 1, name, NULL)) > 0)
            continue;
        status_clear(set->h5->status);
        status_fail(
            set->h5->status, BAD_INPUT,
            "it is compressed with \"%s\", which this HDF5 library lacks; store it plain or with gzip", name);
    }
}

int hdf5_read_field(const struct site_format *format, const struct field_file *input, struct domain *domain,
                    struct checksum *checksum)
{
    struct h5_file h5;
    struct dataset set = {.h5 = &h5};
    h5_open(set.h5, input->path, domain->comm.mpi, domain->status);
    open_dataset(&set, input);
    /* HDF5 1.10 cannot read collectively where chunks were never written. */
    H5D_space_status_t space = H5D_SPACE_STATUS_ERROR;
    if (h5_checked(set.h5, H5Dget_space_status(set.id, &space)) >= 0 && space != H5D_SPACE_STATUS_ALLOCATED)
        h5_checked(set.h5, H5Pset_dxpl_mpio(set.h5->transfer, H5FD_MPIO_INDEPENDENT));
    if (move_sites(domain, format, READING, read_slab, &set, checksum) == BAD_INPUT)
        blame_missing_filter(&set);
    h5_close(set.h5);
    return comm_agree(&domain->comm);
}

/* lalibe also keeps the records without blanks, line ends and quotes. */
static void put_record(struct dataset *set, const struct field_file *output, const char *name,
                       const char *text)
{
    h5_put_text(set->h5, set->id, name, text);
    if (!is_nested(output))
        return;
    char *formatted = allocate_handle(set->h5->status, strlen(text) + 1);
    if (!formatted)
        return;
    for (char *end = formatted; *text; text++)
        if (!strchr(" \n\"", *text))
            *end++ = *text;
    char formatted_name[32];
    snprintf(formatted_name, sizeof formatted_name, "%s_formatted", name);
    h5_put_text(set->h5, set->id, formatted_name, formatted);
    free(formatted);
}

static void put_attributes(struct dataset *set, const struct field_file *output, const char *record_xml,
                           const double *plaquette, struct checksum sums)
{
    char checksum[32];
    snprintf(checksum, sizeof checksum, "%08x %08x", sums.word[0], sums.word[1]);
    h5_put_text(set->h5, set->id, "scidac_checksum", checksum);
    put_record(set, output, "file_xml", file_xml(output).text);
    put_record(set, output, "record_xml", record_xml);
    if (plaquette)
        h5_put_real(set->h5, set->id, "plaquette", *plaquette);
}

struct field_content {
    const struct site_format *format;
    const char *record_xml;
    const double *plaquette;
    const struct field_file *output;
    struct domain *domain;
    struct dataset set; /* on rank 0, as is the next at first */
    int64_t offset;
    struct checksum written;
};

static void put_field(struct h5_file *h5, void *content)
{
    struct field_content *field = content;
    field->set.h5 = h5;
    create_dataset(&field->set, field->output, field->format->encoding.bytes, field->domain->geometry.global);
    field->offset = (int64_t)H5Dget_offset(field->set.id);
    h5_checked(h5, field->offset);
}

static void fill_field(const char *path, void *content)
{
    struct field_content *field = content;
    comm_broadcast(&field->domain->comm, &field->offset, sizeof field->offset);
    move_sites_at(field->domain, field->format, WRITING, path, field->offset, &field->written);
}

static void finish_field(struct h5_file *h5, void *content)
{
    struct field_content *field = content;
    (void)h5;
    put_attributes(&field->set, field->output, field->record_xml, field->plaquette, field->written);
}

static void check_field(const char *path, void *content)
{
    const struct field_content *field = content;
    struct site_format unconverted = *field->format;
    struct checksum read_back = {0};
    unconverted.convert = NULL;
    hdf5_read_field(&unconverted, &(struct field_file){.path = path, .dataset = dataset_name(field->output)},
                    field->domain, &read_back);
    confirm_written(field->written, read_back, field->domain->status);
}

int hdf5_write_field(const struct site_format *format, const char *record_xml, const double *plaquette,
                     const struct field_file *output, struct domain *domain)
{
    struct field_content field = {.format = format,
                                  .record_xml = record_xml,
                                  .plaquette = plaquette,
                                  .output = output,
                                  .domain = domain};
    const struct h5_object object = {.bytes =
                                         box_volume(domain->geometry.global) * (int64_t)site_bytes(format) +
                                         2 * (int64_t)strlen(record_xml),
                                     .put = put_field,
                                     .fill = fill_field,
                                     .finish = finish_field,
                                     .check = check_field,
                                     .content = &field};
    return h5_write_object(&object, output, &domain->comm);
}

/* A dataset may claim any shape, so its bytes count only as far as the file can hold them. But a source
 * that h5py wrote, which has no record, may be stored only where it is not zero. */
static int64_t stored_bytes(struct dataset *set, const struct field_header *header,
                            const struct field_file *input)
{
    const bool is_filtered = H5Pget_nfilters(h5_kept(set->h5, H5Dget_create_plist(set->id))) > 0;
    const double stored = (double)H5Dget_storage_size(set->id) * (is_filtered ? MOST_COMPRESSION : 1),
                 whole = fabs((double)box_volume(header->lattice) * header->encoding.bytes *
                              field_site_reals(input));
    const bool may_have_gaps =
        input->is_propagator && !header->description && stored > 0 && whole < (double)INT64_MAX;
    return (int64_t)(may_have_gaps ? whole : fmin(stored, whole));
}

static void take_layout(struct field_header *header, struct dataset *set, const struct field_file *input)
{
    if (take_hdf5_layout(header, set->id, dataset_name(input), input, set->h5->status))
        return;
    header->bytes = stored_bytes(set, header, input);
    const haddr_t offset = H5Dget_offset(set->id);
    header->part->offset = offset == HADDR_UNDEF ? 0 : (int64_t)offset;
}

/* Two words with a blank between them. */
static void take_checksum(struct field_header *header, struct dataset *set)
{
    char *text = h5_get_text(set->h5, set->id, "scidac_checksum");
    if (!text)
        return;
    header->checksum_kind = SCIDAC_CHECKSUM;
    uint32_t *words = header->part->checksum.word;
    char *second = text;
    const char *first = strsep(&second, " ");
    if (!second || !parse_checksum_word(first, &words[0]) || !parse_checksum_word(second, &words[1]))
        status_fail(set->h5->status, BAD_INPUT, "its attribute scidac_checksum is corrupt");
    free(text);
}

int read_hdf5_header(struct field_header *header, const struct field_file *input, struct status *status)
{
    struct h5_file h5;
    struct dataset set = {.h5 = &h5};
    snprintf(header->name, sizeof header->name, "HDF5");
    h5_open(set.h5, input->path, MPI_COMM_SELF, status);
    struct field_file located = *input;
    if (!status->code && !input->dataset && !h5_has(set.h5, dataset_name(input)) &&
        !find_only_hdf5_field(header, set.h5->file, dataset_name(input), input, status))
        located.dataset = header->dataset;
    open_dataset(&set, &located);
    char *stamp = h5_get_text(set.h5, set.id, "file_xml");
    take_stamp(header, stamp, status);
    free(stamp);
    header->description = h5_get_text(set.h5, set.id, "record_xml");
    if (!status->code)
        take_layout(header, &set, &located);
    header->plaquette = h5_get_real(set.h5, set.id, "plaquette");
    take_checksum(header, &set);
    h5_close(set.h5);
    return status->code;
}

bool hdf5_holds(const struct field_file *file, struct status *status)
{
    struct h5_file h5;
    h5_open(&h5, file->path, MPI_COMM_SELF, status);
    const bool holds = h5_has(&h5, dataset_name(file));
    h5_close(&h5);
    return holds;
}

int hdf5_count_siblings(const struct field_file *file, struct status *status)
{
    char group[PATH_MAX];
    snprintf(group, sizeof group, "%.*s", (int)(strrchr(file->dataset, '/') - file->dataset), file->dataset);
    struct h5_file h5;
    H5G_info_t info = {0};
    h5_open(&h5, file->path, MPI_COMM_SELF, status);
    h5_checked(&h5, H5Gget_info_by_name(h5.file, group, &info, H5P_DEFAULT));
    h5_close(&h5);
    return (int)info.nlinks;
}

bool hdf5_opens(const char *path)
{
    struct status status = {0};
    hdf5_holds(&(struct field_file){.path = path}, &status);
    return !status.code;
}
