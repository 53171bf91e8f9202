#include "io/hdf5/table_group.h"

#include "io/file_xml.h"
#include "io/hdf5/h5_output.h"

#include <stdlib.h>
#include <zlib.h>

static int rank_of(const struct group_table *table)
{
    int rank = 0;
    while (rank < MAX_TABLE_RANK && table->shape[rank])
        rank++;
    return rank;
}

static size_t bytes_of(const struct group_table *table)
{
    static const size_t sizes[] = {
        [INTEGER_TABLE] = sizeof(int), [REAL_TABLE] = sizeof(double), [COMPLEX_TABLE] = sizeof(double[2])};
    size_t bytes = table->values ? sizes[table->kind] : 0;
    for (int axis = 0; axis < rank_of(table); axis++)
        bytes *= table->shape[axis];
    return bytes;
}

static void put_table(struct h5_file *h5, const char *group, const char *name,
                      const struct group_table *table)
{
    const hid_t types[] = {[INTEGER_TABLE] = H5T_NATIVE_INT,
                           [REAL_TABLE] = H5T_NATIVE_DOUBLE,
                           [COMPLEX_TABLE] = h5_complex_type(h5, sizeof(double))};
    hsize_t shape[MAX_TABLE_RANK];
    for (int axis = 0; axis < MAX_TABLE_RANK; axis++)
        shape[axis] = table->shape[axis];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", group, name);
    const hid_t dataset = h5_create_dataset(h5, path, types[table->kind], rank_of(table), shape, false);
    h5_checked(h5, H5Dwrite(dataset, types[table->kind], H5S_ALL, H5S_ALL, H5P_DEFAULT, table->values));
}

struct group_content {
    const struct table_group *group;
    const struct field_file *output;
    struct comm *comm;
};

static void put_group(struct h5_file *h5, void *content)
{
    const struct group_content *given = content;
    const struct table_group *group = given->group;
    const struct field_file *output = given->output;
    if (!output->extends) {
        h5_put_text(h5, h5->file, "quiver_version", PACKAGE_VERSION);
        h5_put_text(h5, h5->file, "format_version", FORMAT_VERSION);
    }
    const hid_t handle = h5_create_group(h5, output->dataset);
    uint32_t crc = 0;
    for (int n = 0; group->names[n]; n++) {
        if (!group->tables[n].values)
            continue;
        put_table(h5, output->dataset, group->names[n], &group->tables[n]);
        crc = crc32_z(crc, group->tables[n].values, bytes_of(&group->tables[n]));
    }
    char text[16];
    snprintf(text, sizeof text, "%08x", crc);
    h5_put_text(h5, handle, "crc32", text);
    h5_put_text(h5, handle, "file_xml", file_xml(output).text);
    for (const struct group_note *note = group->notes; note->name; note++) {
        if (note->text)
            h5_put_text(h5, handle, note->name, note->text);
        else
            h5_put_real(h5, handle, note->name, note->number);
    }
}

static void check_written(const char *path, void *content)
{
    const struct group_content *given = content;
    if (given->comm->rank == 0)
        table_group_check(&(struct field_file){.path = path, .dataset = given->output->dataset},
                          given->group->names, &(struct table_stamp){0}, given->comm->status);
}

int table_group_write(const struct table_group *group, const struct field_file *output, struct comm *comm)
{
    size_t bytes = 0;
    for (int n = 0; group->names[n]; n++)
        bytes += bytes_of(&group->tables[n]);
    for (const struct group_note *note = group->notes; note->name; note++)
        bytes += note->text ? strlen(note->text) : 0;
    struct group_content content = {.group = group, .output = output, .comm = comm};
    const struct h5_object object = {
        .bytes = (int64_t)bytes, .put = put_group, .check = check_written, .content = &content};
    return h5_write_object(&object, output, comm);
}

void *table_read(struct h5_file *h5, hid_t group, const char *name, size_t *size)
{
    *size = 0;
    if (h5->status->code || H5Lexists(group, name, H5P_DEFAULT) <= 0)
        return NULL;
    const hid_t dataset = h5_kept(h5, H5Dopen2(group, name, H5P_DEFAULT)),
                type = h5_kept(h5, H5Dget_type(dataset));
    const size_t bytes = H5Sget_simple_extent_npoints(h5_kept(h5, H5Dget_space(dataset))) * H5Tget_size(type);
    if (bytes != H5Dget_storage_size(dataset))
        status_fail(h5->status, BAD_INPUT, "the file is corrupt: a table is not stored whole");
    void *values = h5->status->code ? NULL : allocate_handle(h5->status, bytes);
    if (values && h5_checked(h5, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) >= 0)
        *size = bytes;
    return values;
}

/* The CRC after the table's bytes, if the group has it. */
static uint32_t with_stored_table(uint32_t crc, struct h5_file *h5, hid_t group, const char *name)
{
    size_t bytes;
    void *values = table_read(h5, group, name, &bytes);
    if (values)
        crc = crc32_z(crc, values, bytes);
    free(values);
    return crc;
}

int table_group_check(const struct field_file *file, const char *const *names, struct table_stamp *stamp,
                      struct status *status)
{
    struct h5_file h5;
    struct field_header header = {0};
    uint32_t stated, crc = 0;
    h5_open(&h5, file->path, MPI_COMM_SELF, status);
    const hid_t group = h5_kept(&h5, H5Gopen2(h5.file, file->dataset, H5P_DEFAULT));
    char *xml = h5_get_text(&h5, group, "file_xml"), *text = h5_get_text(&h5, group, "crc32");
    take_stamp(&header, xml, status);
    *stamp = (struct table_stamp){.inputs = header.inputs, .has_checked_tails = header.has_checked_tails};
    for (int n = 0; names[n]; n++)
        crc = with_stored_table(crc, &h5, group, names[n]);
    if (!text || !parse_checksum_word(text, &stated) || stated != crc)
        status_fail(status, BAD_INPUT, "the tables of %s do not give its checksum", file->dataset);
    free(xml);
    free(text);
    h5_close(&h5);
    return status->code;
}
