#include "io/hdf5.h"

#include "io/staged_file.h"

#include <hdf5.h>
#include <stdio.h>

#define DATASET "propagator"

enum { MAX_HANDLES = 24, METADATA_BYTES = 1 << 20 };

/* An open file, with every handle that was made for it. */
struct h5_file {
    struct status *status;
    hid_t handles[MAX_HANDLES];
    int count;
    hid_t file, dataset, element, transfer;
};

static herr_t take_innermost_error(unsigned depth, const H5E_error2_t *error, void *status)
{
    (void)depth;
    status_fail(status, MACHINE_FAILED, "cannot write: HDF5 reports \"%s\"", error->desc);
    return 0;
}

static hid_t checked(const struct h5_file *h5, hid_t result)
{
    if (result < 0) {
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost_error, h5->status);
        status_fail(h5->status, MACHINE_FAILED, "cannot write: HDF5 failed");
    }
    return result;
}

static hid_t kept(struct h5_file *h5, hid_t handle)
{
    if (checked(h5, handle) >= 0)
        h5->handles[h5->count++] = handle;
    return handle;
}

static void close_all(struct h5_file *h5)
{
    while (h5->count)
        checked(h5, H5Idec_ref(h5->handles[--h5->count]));
}

static void open_file(struct h5_file *h5, const char *path, enum access access, const struct domain *domain)
{
    const hid_t properties = kept(h5, H5Pcreate(H5P_FILE_ACCESS));
    checked(h5, H5Pset_fapl_mpio(properties, domain->comm.mpi, MPI_INFO_NULL));
    h5->transfer = kept(h5, H5Pcreate(H5P_DATASET_XFER));
    checked(h5, H5Pset_dxpl_mpio(h5->transfer, H5FD_MPIO_COLLECTIVE));
    h5->file = kept(h5, access == WRITING ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, properties)
                                          : H5Fopen(path, H5F_ACC_RDONLY, properties));
}

/* QDP++ finds its types by these names. */
static hid_t named_type(struct h5_file *h5, hid_t type, const char *format, int real_bytes)
{
    char name[32];
    snprintf(name, sizeof name, format, real_bytes == 8 ? "Double" : "Float");
    checked(h5, H5Tcommit2(h5->file, name, type, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    return type;
}

static void create_dataset(struct h5_file *h5, int real_bytes, const int lattice[4])
{
    const hid_t real = real_bytes == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
    const hid_t number = kept(h5, H5Tcreate(H5T_COMPOUND, 2 * (size_t)real_bytes));
    checked(h5, H5Tinsert(number, "r", 0, real));
    checked(h5, H5Tinsert(number, "i", real_bytes, real));
    named_type(h5, number, ".Complex%s", real_bytes);
    const hid_t colours = named_type(h5, kept(h5, H5Tarray_create2(number, 2, (hsize_t[]){3, 3})),
                                     ".ColorMatrix%s3", real_bytes);
    h5->element = named_type(h5, kept(h5, H5Tarray_create2(colours, 2, (hsize_t[]){4, 4})), ".Propagator%s3",
                             real_bytes);

    const hsize_t shape[4] = {lattice[3], lattice[2], lattice[1], lattice[0]};
    const hid_t space = kept(h5, H5Screate_simple(4, shape, NULL)),
                creation = kept(h5, H5Pcreate(H5P_DATASET_CREATE));
    checked(h5, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    checked(h5, H5Pset_obj_track_times(creation, false));
    h5->dataset =
        kept(h5, H5Dcreate2(h5->file, DATASET, h5->element, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

static void put_text(struct h5_file *h5, const char *name, const char *text)
{
    const hid_t type = kept(h5, H5Tcopy(H5T_C_S1)), space = kept(h5, H5Screate(H5S_SCALAR));
    checked(h5, H5Tset_size(type, strlen(text) + 1));
    checked(h5, H5Tset_cset(type, H5T_CSET_UTF8));
    checked(h5, H5Awrite(kept(h5, H5Acreate2(h5->dataset, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type,
                         text));
}

static void move_slab(void *file, const struct slab *slab, enum access access, struct status *status)
{
    const struct h5_file *h5 = file;
    struct h5_file spaces = {.status = status};
    hsize_t start[4], count[4];
    for (int mu = 0; mu < 4; mu++) {
        start[3 - mu] = slab->origin[mu];
        count[3 - mu] = slab->extent[mu];
    }
    const hid_t in_memory = kept(&spaces, H5Screate_simple(4, count, NULL)),
                on_disk = kept(&spaces, H5Dget_space(h5->dataset));
    checked(h5, H5Sselect_hyperslab(on_disk, H5S_SELECT_SET, start, NULL, count, NULL));
    checked(h5, access == WRITING
                    ? H5Dwrite(h5->dataset, h5->element, in_memory, on_disk, h5->transfer, slab->bytes)
                    : H5Dread(h5->dataset, h5->element, in_memory, on_disk, h5->transfer, slab->bytes));
    close_all(&spaces);
}

static void read_checksum(const struct site_format *format, const char *path, struct domain *domain,
                          struct checksum *checksum)
{
    struct h5_file h5 = {.status = domain->status};
    struct site_format unconverted = *format;
    unconverted.convert = NULL;
    open_file(&h5, path, READING, domain);
    h5.dataset = kept(&h5, H5Dopen2(h5.file, DATASET, H5P_DEFAULT));
    h5.element = kept(&h5, H5Dget_type(h5.dataset));
    move_sites(domain, &unconverted, READING, move_slab, &h5, checksum);
    close_all(&h5);
}

/* Parallel HDF5 can crash or hang on a full disk, so it writes only into space that is reserved. */
int hdf5_write_propagator(const struct site_format *format, const char *file_xml, const char *record_xml,
                          const char *path, struct domain *domain)
{
    const int64_t bytes = box_volume(domain->geometry.global) * (int64_t)site_bytes(format) + METADATA_BYTES;
    struct staged_file staged;
    if (staged_file_begin(&staged, path, bytes, &domain->comm))
        return staged_file_end(&staged, &domain->comm);

    H5E_auto2_t printer;
    void *printer_data;
    H5Eget_auto2(H5E_DEFAULT, &printer, &printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    struct h5_file h5 = {.status = domain->status};
    struct checksum written = {0}, read_back = {0};
    open_file(&h5, staged.temporary, WRITING, domain);
    if (!staged_file_reserve(&staged, bytes, &domain->comm))
        create_dataset(&h5, format->encoding.bytes, domain->geometry.global);
    if (!move_sites(domain, format, WRITING, move_slab, &h5, &written)) {
        char checksum[32];
        snprintf(checksum, sizeof checksum, "%08x %08x", written.word[0], written.word[1]);
        put_text(&h5, "file_xml", file_xml);
        put_text(&h5, "record_xml", record_xml);
        put_text(&h5, "scidac_checksum", checksum);
        checked(&h5, H5Fflush(h5.file, H5F_SCOPE_GLOBAL));
    }
    close_all(&h5);
    if (!comm_agree(&domain->comm)) {
        read_checksum(format, staged.temporary, domain, &read_back);
        confirm_written(written, read_back, domain->status);
    }
    H5Eset_auto2(H5E_DEFAULT, printer, printer_data);
    return staged_file_end(&staged, &domain->comm);
}
