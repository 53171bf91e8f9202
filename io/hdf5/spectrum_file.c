#include "io/hdf5/spectrum_file.h"

#include "io/hdf5/h5_file.h"
#include "io/hdf5/table_group.h"
#include "physics/contractions/correlator.h"

#include <stdlib.h>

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
static const char *const table_names[TABLES + 1] = {[MOMENTA_TABLE] = "momenta",
                                                    [MESON_TABLE] = "mesons",
                                                    [BARYON_TABLE] = "baryons",
                                                    [BARYON_NUMBER_TABLE] = "baryon_numbers",
                                                    [VECTOR_TABLE] = "vector_currents",
                                                    [AXIAL_TABLE] = "axial_currents",
                                                    [MESON_NUMBER_TABLE] = "meson_numbers"};

int spectrum_file_write(const struct spectrum *s, const char *const records[2],
                        const struct field_file *output, struct comm *comm)
{
    const int momenta = s->momenta.count, slices = s->slices;
    const double *axial = s->currents ? s->currents + VECTOR_CURRENTS * slices : NULL;
    int meson_number[MESONS];
    for (int n = 0; n < meson_count(s); n++)
        meson_number[n] = s->first_meson + n;
    const struct group_table tables[TABLES] = {
        [MOMENTA_TABLE] = {.values = s->momenta.momentum, .kind = INTEGER_TABLE, .shape = {momenta, 3}},
        [MESON_TABLE] = {.values = s->mesons,
                         .kind = COMPLEX_TABLE,
                         .shape = {meson_count(s), momenta, slices}},
        [BARYON_TABLE] = {.values = s->baryons,
                          .kind = COMPLEX_TABLE,
                          .shape = {s->baryon_count, momenta, slices}},
        [BARYON_NUMBER_TABLE] = {.values = s->baryons ? s->baryon_number : NULL,
                                 .kind = INTEGER_TABLE,
                                 .shape = {s->baryon_count}},
        [VECTOR_TABLE] = {.values = s->currents, .kind = REAL_TABLE, .shape = {VECTOR_CURRENTS, slices}},
        [AXIAL_TABLE] = {.values = axial, .kind = REAL_TABLE, .shape = {CURRENTS - VECTOR_CURRENTS, slices}},
        [MESON_NUMBER_TABLE] = {.values = s->first_meson ? meson_number : NULL,
                                .kind = INTEGER_TABLE,
                                .shape = {meson_count(s)}},
    };
    const struct group_note notes[] = {{.name = "first_record_xml", .text = records[0]},
                                       {.name = "second_record_xml", .text = records[1]},
                                       {0}};
    return table_group_write(&(struct table_group){.names = table_names, .tables = tables, .notes = notes},
                             output, comm);
}

struct stored_table {
    void *values; /* for free(), or NULL */
    size_t bytes;
};

static struct stored_table read_table(struct h5_file *h5, hid_t group, int table)
{
    struct stored_table stored;
    stored.values = table_read(h5, group, table_names[table], &stored.bytes);
    return stored;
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
    struct table_stamp stamp;
    const int code = table_group_check(file, table_names, &stamp, status);
    *stored = (struct stored_spectrum){.inputs = stamp.inputs, .has_checked_tails = stamp.has_checked_tails};
    if (code)
        return code;

    struct h5_file h5;
    h5_open(&h5, file->path, MPI_COMM_SELF, status);
    const hid_t group = h5_kept(&h5, H5Gopen2(h5.file, file->dataset, H5P_DEFAULT));
    struct stored_table tables[TABLES];
    for (int n = 0; n < TABLES; n++)
        tables[n] = read_table(&h5, group, n);
    stored->pion_fall = fall_of_pion(tables);
    for (int n = 0; n < TABLES; n++)
        free(tables[n].values);
    h5_close(&h5);
    return status->code;
}
