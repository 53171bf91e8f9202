#include "io/hdf5/flow_file.h"

#include "io/file_xml.h"
#include "io/hdf5/h5_output.h"

#include <stdlib.h>
#include <zlib.h>

static const char *const curve_names[FLOW_CURVES] = {FLOW_CURVE_NAMES};
static const char *const number_names[FLOW_NUMBERS] = {FLOW_NUMBER_NAMES};

struct flow_content {
    const struct flow_history *history;
    const struct flowed_field *field;
    const struct field_file *output;
    struct comm *comm;
};

static uint32_t with_reals(uint32_t crc, const double *values, size_t count)
{
    return crc32_z(crc, (const Bytef *)values, count * sizeof *values);
}

static void put_curve(struct h5_file *h5, const char *group, const struct flow_history *history, int n)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/%s", group, curve_names[n]);
    const hsize_t count = history->count;
    const hid_t dataset = h5_create_dataset(h5, name, H5T_NATIVE_DOUBLE, 1, &count, false);
    h5_checked(h5, H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, history->curve[n]));
}

static void put_group(struct h5_file *h5, void *content)
{
    const struct flow_content *given = content;
    const struct flow_history *history = given->history;
    h5_put_text(h5, h5->file, "quiver_version", PACKAGE_VERSION);
    h5_put_text(h5, h5->file, "format_version", FORMAT_VERSION);
    const hid_t group = h5_create_group(h5, given->output->dataset);
    uint32_t crc = 0;
    for (int n = 0; n < FLOW_CURVES; n++) {
        put_curve(h5, given->output->dataset, history, n);
        crc = with_reals(crc, history->curve[n], history->count);
    }
    for (int n = 0; n < FLOW_NUMBERS; n++)
        h5_put_real(h5, group, number_names[n], history->number[n]);
    char text[64];
    snprintf(text, sizeof text, "%08x", with_reals(crc, history->number, FLOW_NUMBERS));
    h5_put_text(h5, group, "crc32", text);
    snprintf(text, sizeof text, "%d %d %d %d", XYZT(given->field->lattice));
    h5_put_text(h5, group, "lattice", text);
    h5_put_text(h5, group, "cfg", given->field->name);
    h5_put_text(h5, group, "record_xml", given->field->record);
    h5_put_text(h5, group, "file_xml", file_xml(given->output).text);
}

static void check_group(const char *path, void *content)
{
    const struct flow_content *given = content;
    if (given->comm->rank == 0)
        flow_file_check(&(struct field_file){.path = path, .dataset = given->output->dataset}, &(uint64_t){0},
                        given->comm->status);
}

int flow_file_write(const struct flow_history *history, const struct flowed_field *field,
                    const struct field_file *output, struct comm *comm)
{
    const size_t bytes = history->count * sizeof(double[FLOW_CURVES]) + strlen(field->record);
    struct flow_content content = {.history = history, .field = field, .output = output, .comm = comm};
    const struct h5_object object = {
        .bytes = (int64_t)bytes, .put = put_group, .check = check_group, .content = &content};
    return h5_write_object(&object, output, comm);
}

static uint32_t with_stored_curve(uint32_t crc, struct h5_file *h5, hid_t group, const char *name)
{
    const hid_t dataset = h5_kept(h5, H5Dopen2(group, name, H5P_DEFAULT));
    const size_t count = H5Sget_simple_extent_npoints(h5_kept(h5, H5Dget_space(dataset)));
    if (count * sizeof(double) != H5Dget_storage_size(dataset))
        status_fail(h5->status, BAD_INPUT, "the file is corrupt: %s is not stored whole", name);
    double *values = h5->status->code ? NULL : allocate_handle(h5->status, count * sizeof *values);
    if (values) {
        h5_checked(h5, H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
        crc = with_reals(crc, values, count);
    }
    free(values);
    return crc;
}

int flow_file_check(const struct field_file *file, uint64_t *inputs, struct status *status)
{
    struct h5_file h5;
    struct field_header header = {0};
    uint32_t stated, crc = 0;
    h5_open(&h5, file->path, MPI_COMM_SELF, status);
    const hid_t group = h5_kept(&h5, H5Gopen2(h5.file, file->dataset, H5P_DEFAULT));
    char *stamp = h5_get_text(&h5, group, "file_xml"), *text = h5_get_text(&h5, group, "crc32");
    take_stamp(&header, stamp, status);
    *inputs = header.inputs;
    for (int n = 0; n < FLOW_CURVES; n++)
        crc = with_stored_curve(crc, &h5, group, curve_names[n]);
    for (int n = 0; n < FLOW_NUMBERS; n++)
        crc = with_reals(crc, &(double){h5_get_real(&h5, group, number_names[n])}, 1);
    if (!text || !parse_checksum_word(text, &stated) || stated != crc)
        status_fail(status, BAD_INPUT, "the numbers of %s do not give its checksum", file->dataset);
    free(stamp);
    free(text);
    h5_close(&h5);
    return status->code;
}
