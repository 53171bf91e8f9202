#include "io/hdf5/spectrum_file.h"

#include "io/file_xml.h"
#include "io/hdf5/h5_output.h"
#include "physics/contractions/correlator.h"

#include <stdlib.h>
#include <zlib.h>

/* In the order of the checksum. */
enum {
    MOMENTA_TABLE,
    MESON_TABLE,
    BARYON_TABLE,
    BARYON_NUMBER_TABLE,
    VECTOR_TABLE,
    AXIAL_TABLE,
    MESON_NUMBER_TABLE,
    TABLES
};
static const char *const table_names[TABLES] = {[MOMENTA_TABLE] = "momenta",
                                                [MESON_TABLE] = "mesons",
                                                [BARYON_TABLE] = "baryons",
                                                [BARYON_NUMBER_TABLE] = "baryon_numbers",
                                                [VECTOR_TABLE] = "vector_currents",
                                                [AXIAL_TABLE] = "axial_currents",
                                                [MESON_NUMBER_TABLE] = "meson_numbers"};

struct table {
    const void *values; /* NULL: it is left out */
    hid_t type;
    int rank;
    hsize_t shape[3];
};

/* Returns the CRC so far. */
static uint32_t put_table(struct h5_file *h5, const char *group, int n, const struct table *table,
                          uint32_t crc)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/%s", group, table_names[n]);
    const hid_t dataset = h5_create_dataset(h5, name, table->type, table->rank, table->shape, false);
    h5_checked(h5, H5Dwrite(dataset, table->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, table->values));
    size_t bytes = H5Tget_size(table->type);
    for (int axis = 0; axis < table->rank; axis++)
        bytes *= table->shape[axis];
    return crc32_z(crc, table->values, bytes);
}

struct spectrum_content {
    const struct spectrum *spectrum;
    const char *const *records;
    const struct field_file *output;
    struct comm *comm;
};

static void put_group(struct h5_file *h5, void *content)
{
    const struct spectrum_content *given = content;
    const struct spectrum *s = given->spectrum;
    const struct field_file *output = given->output;
    if (!output->extends) {
        h5_put_text(h5, h5->file, "quiver_version", PACKAGE_VERSION);
        h5_put_text(h5, h5->file, "format_version", FORMAT_VERSION);
    }
    const hid_t group = h5_create_group(h5, output->dataset);
    const hid_t number = h5_complex_type(h5, sizeof(double));
    const hsize_t momenta = s->momenta.count, slices = s->slices;
    const double *axial = s->currents ? s->currents + VECTOR_CURRENTS * slices : NULL;
    int meson_number[MESONS];
    for (int n = 0; n < meson_count(s); n++)
        meson_number[n] = s->first_meson + n;
    const struct table tables[TABLES] = {
        [MOMENTA_TABLE] = {.values = s->momenta.momentum,
                           .type = H5T_NATIVE_INT,
                           .rank = 2,
                           .shape = {momenta, 3}},
        [MESON_TABLE] = {.values = s->mesons,
                         .type = number,
                         .rank = 3,
                         .shape = {meson_count(s), momenta, slices}},
        [BARYON_TABLE] = {.values = s->baryons,
                          .type = number,
                          .rank = 3,
                          .shape = {s->baryon_count, momenta, slices}},
        [BARYON_NUMBER_TABLE] = {.values = s->baryons ? s->baryon_number : NULL,
                                 .type = H5T_NATIVE_INT,
                                 .rank = 1,
                                 .shape = {s->baryon_count}},
        [VECTOR_TABLE] = {.values = s->currents,
                          .type = H5T_NATIVE_DOUBLE,
                          .rank = 2,
                          .shape = {VECTOR_CURRENTS, slices}},
        [AXIAL_TABLE] = {.values = axial,
                         .type = H5T_NATIVE_DOUBLE,
                         .rank = 2,
                         .shape = {CURRENTS - VECTOR_CURRENTS, slices}},
        [MESON_NUMBER_TABLE] = {.values = s->first_meson ? meson_number : NULL,
                                .type = H5T_NATIVE_INT,
                                .rank = 1,
                                .shape = {meson_count(s)}},
    };
    uint32_t crc = 0;
    for (int n = 0; n < TABLES; n++)
        if (tables[n].values)
            crc = put_table(h5, output->dataset, n, &tables[n], crc);
    char text[16];
    snprintf(text, sizeof text, "%08x", crc);
    h5_put_text(h5, group, "crc32", text);
    h5_put_text(h5, group, "file_xml", file_xml(output).text);
    h5_put_text(h5, group, "first_record_xml", given->records[0]);
    h5_put_text(h5, group, "second_record_xml", given->records[1]);
}

static void check_group(const char *path, void *content)
{
    const struct spectrum_content *given = content;
    if (given->comm->rank == 0)
        spectrum_file_check(&(struct field_file){.path = path, .dataset = given->output->dataset},
                            &(struct stored_spectrum){0}, given->comm->status);
}

int spectrum_file_write(const struct spectrum *spectrum, const char *const records[2],
                        const struct field_file *output, struct comm *comm)
{
    const size_t numbers = (size_t)(MESONS + BARYONS + CURRENTS) * spectrum->momenta.count * spectrum->slices;
    const size_t bytes = numbers * sizeof(dcomplex) + strlen(records[0]) + strlen(records[1]);
    struct spectrum_content content = {
        .spectrum = spectrum, .records = records, .output = output, .comm = comm};
    const struct h5_object object = {
        .bytes = (int64_t)bytes, .put = put_group, .check = check_group, .content = &content};
    return h5_write_object(&object, output, comm);
}

struct stored_table {
    void *values; /* for free(), or NULL */
    size_t bytes;
};

static struct stored_table read_table(struct h5_file *h5, hid_t group, const char *name)
{
    if (h5->status->code || H5Lexists(group, name, H5P_DEFAULT) <= 0)
        return (struct stored_table){0};
    const hid_t dataset = h5_kept(h5, H5Dopen2(group, name, H5P_DEFAULT)),
                type = h5_kept(h5, H5Dget_type(dataset));
    const size_t bytes = H5Sget_simple_extent_npoints(h5_kept(h5, H5Dget_space(dataset))) * H5Tget_size(type);
    if (bytes != H5Dget_storage_size(dataset))
        status_fail(h5->status, BAD_INPUT, "the file is corrupt: a table is not stored whole");
    void *values = h5->status->code ? NULL : allocate_handle(h5->status, bytes);
    if (values)
        h5_checked(h5, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    return (struct stored_table){.values = values, .bytes = values ? bytes : 0};
}

/* The pion is the last meson. 0 if the tables do not have it at rest. */
static double fall_of_pion(const struct stored_table tables[TABLES])
{
    const struct stored_table momenta = tables[MOMENTA_TABLE], mesons = tables[MESON_TABLE];
    const size_t listed = tables[MESON_NUMBER_TABLE].bytes / sizeof(int), channels = listed ? listed : MESONS;
    const int(*momentum)[3] = momenta.values;
    const size_t count = momenta.bytes / sizeof *momentum;
    for (size_t n = 0; n < count && mesons.values; n++) {
        const size_t slices = mesons.bytes / sizeof(dcomplex) / channels / count;
        const dcomplex *pion = (const dcomplex *)mesons.values + ((channels - 1) * count + n) * slices;
        if (!momentum[n][0] && !momentum[n][1] && !momentum[n][2])
            return fall_of(&pion->re, (int)slices, 2);
    }
    return 0;
}

int spectrum_file_check(const struct field_file *file, struct stored_spectrum *stored, struct status *status)
{
    struct h5_file h5;
    struct field_header header = {0};
    uint32_t stated, crc = 0;
    h5_open(&h5, file->path, MPI_COMM_SELF, status);
    const hid_t group = h5_kept(&h5, H5Gopen2(h5.file, file->dataset, H5P_DEFAULT));
    char *stamp = h5_get_text(&h5, group, "file_xml"), *text = h5_get_text(&h5, group, "crc32");
    take_stamp(&header, stamp, status);
    *stored =
        (struct stored_spectrum){.inputs = header.inputs, .has_checked_tails = header.has_checked_tails};
    struct stored_table tables[TABLES];
    for (int n = 0; n < TABLES; n++) {
        tables[n] = read_table(&h5, group, table_names[n]);
        if (tables[n].values)
            crc = crc32_z(crc, tables[n].values, tables[n].bytes);
    }
    if (!text || !parse_checksum_word(text, &stated) || stated != crc)
        status_fail(status, BAD_INPUT, "the tables of %s do not give its checksum", file->dataset);
    stored->pion_fall = fall_of_pion(tables);
    for (int n = 0; n < TABLES; n++)
        free(tables[n].values);
    free(stamp);
    free(text);
    h5_close(&h5);
    return status->code;
}
