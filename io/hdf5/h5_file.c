#include "io/hdf5/h5_file.h"

#include "lib/device/pool.h"

#include <math.h>

static void fail(const struct h5_file *h5, const char *cause)
{
    const bool writes = h5->access == WRITING;
    status_fail(h5->status, writes ? MACHINE_FAILED : BAD_INPUT, "cannot %s: HDF5 reports \"%s\"",
                writes ? "write" : "read", cause);
}

static herr_t take_innermost_error(unsigned depth, const H5E_error2_t *error, void *h5)
{
    (void)depth;
    fail(h5, error->desc);
    return 0;
}

hid_t h5_checked(const struct h5_file *h5, hid_t result)
{
    if (result < 0) {
        H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_innermost_error, (void *)h5);
        fail(h5, "a failure");
    }
    return result;
}

hid_t h5_kept(struct h5_file *h5, hid_t handle)
{
    if (h5_checked(h5, handle) >= 0)
        h5->handles[h5->count++] = handle;
    return handle;
}

/* Returns the properties to open a file with. */
static hid_t begin(struct h5_file *h5, enum access access, MPI_Comm comm, struct status *status)
{
    *h5 = (struct h5_file){.status = status, .access = access, .path.descriptor = -1, .file = -1};
    H5Eget_auto2(H5E_DEFAULT, &h5->printer, &h5->printer_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t properties = h5_kept(h5, H5Pcreate(H5P_FILE_ACCESS));
    h5_checked(h5, H5Pset_fapl_mpio(properties, comm, MPI_INFO_NULL));
    h5->transfer = h5_kept(h5, H5Pcreate(H5P_DATASET_XFER));
    h5_checked(h5, H5Pset_dxpl_mpio(h5->transfer, H5FD_MPIO_COLLECTIVE));
    return properties;
}

void h5_open(struct h5_file *h5, const char *path, MPI_Comm comm, struct status *status)
{
    const hid_t properties = begin(h5, READING, comm, status);
    h5->path = mpi_path_open(path);
    h5->file = h5_kept(h5, H5Fopen(h5->path.text, H5F_ACC_RDONLY, properties));
}

/* HDF5 2 would choose a later format by itself, which puts dates into every object. */
void h5_open_for_writing(struct h5_file *h5, const char *path, bool keeps_contents, struct status *status)
{
    const hid_t properties = begin(h5, WRITING, MPI_COMM_SELF, status);
    h5_checked(h5, H5Pset_libver_bounds(properties, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST));
    h5->path = mpi_path_open(path);
    h5->file = h5_kept(h5, keeps_contents ? H5Fopen(h5->path.text, H5F_ACC_RDWR, properties)
                                          : H5Fcreate(h5->path.text, H5F_ACC_TRUNC, H5P_DEFAULT, properties));
}

void h5_release(struct h5_file *h5)
{
    while (h5->count)
        h5_checked(h5, H5Idec_ref(h5->handles[--h5->count]));
}

void h5_close(struct h5_file *h5)
{
    h5_release(h5);
    mpi_path_close(&h5->path);
    H5Eset_auto2(H5E_DEFAULT, h5->printer, h5->printer_data);
}

/* A missing group on the way is an error to HDF5. */
bool h5_has(const struct h5_file *h5, const char *name)
{
    return H5Lexists(h5->file, name, H5P_DEFAULT) > 0;
}

hid_t h5_complex_type(struct h5_file *h5, int real_bytes)
{
    const hid_t real = real_bytes == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE;
    const hid_t number = h5_kept(h5, H5Tcreate(H5T_COMPOUND, 2 * (size_t)real_bytes));
    h5_checked(h5, H5Tinsert(number, "r", 0, real));
    h5_checked(h5, H5Tinsert(number, "i", real_bytes, real));
    return number;
}

/* An object of the earliest format takes no attribute over 64 KiB, and a record may be longer. Tracking the
 * attributes' order brings the next format, for that object alone. */
static hid_t creation_properties(struct h5_file *h5, hid_t class, bool has_records)
{
    const hid_t creation = h5_kept(h5, H5Pcreate(class));
    h5_checked(h5, H5Pset_obj_track_times(creation, false));
    if (has_records)
        h5_checked(h5, H5Pset_attr_creation_order(creation, H5P_CRT_ORDER_TRACKED));
    return creation;
}

static hid_t link_with_groups_above(struct h5_file *h5)
{
    const hid_t link = h5_kept(h5, H5Pcreate(H5P_LINK_CREATE));
    h5_checked(h5, H5Pset_create_intermediate_group(link, true));
    return link;
}

hid_t h5_create_group(struct h5_file *h5, const char *name)
{
    const hid_t link = link_with_groups_above(h5), creation = creation_properties(h5, H5P_GROUP_CREATE, true);
    return h5_kept(h5, H5Gcreate2(h5->file, name, link, creation, H5P_DEFAULT));
}

hid_t h5_create_dataset(struct h5_file *h5, const char *name, hid_t type, int rank, const hsize_t *shape,
                        bool has_records)
{
    const hid_t space = h5_kept(h5, H5Screate_simple(rank, shape, NULL)), link = link_with_groups_above(h5);
    const hid_t creation = creation_properties(h5, H5P_DATASET_CREATE, has_records);
    h5_checked(h5, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    h5_checked(h5, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    return h5_kept(h5, H5Dcreate2(h5->file, name, type, space, link, creation, H5P_DEFAULT));
}

static void put_attribute(struct h5_file *h5, hid_t object, const char *name, hid_t type, const void *value)
{
    const hid_t space = h5_kept(h5, H5Screate(H5S_SCALAR));
    h5_checked(h5, H5Awrite(h5_kept(h5, H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)),
                            type, value));
}

void h5_put_text(struct h5_file *h5, hid_t object, const char *name, const char *text)
{
    const hid_t type = h5_kept(h5, H5Tcopy(H5T_C_S1));
    h5_checked(h5, H5Tset_size(type, strlen(text) + 1));
    h5_checked(h5, H5Tset_cset(type, H5T_CSET_UTF8));
    put_attribute(h5, object, name, type, text);
}

void h5_put_real(struct h5_file *h5, hid_t object, const char *name, double value)
{
    put_attribute(h5, object, name, H5T_NATIVE_DOUBLE, &value);
}

/* Negative if there is none, or it is not one value of that class, which is a failure. */
static hid_t open_attribute(struct h5_file *h5, hid_t object, const char *name, H5T_class_t class,
                            hid_t *type)
{
    if (h5->status->code || H5Aexists(object, name) <= 0)
        return -1;
    const hid_t attribute = h5_kept(h5, H5Aopen(object, name, H5P_DEFAULT));
    *type = h5_kept(h5, H5Aget_type(attribute));
    if (H5Tget_class(*type) != class ||
        H5Sget_simple_extent_npoints(h5_kept(h5, H5Aget_space(attribute))) != 1)
        status_fail(h5->status, BAD_INPUT, "its attribute %s is not one %s", name,
                    class == H5T_STRING ? "string" : "real number");
    return h5->status->code ? -1 : attribute;
}

/* h5py writes strings of variable length. */
char *h5_get_text(struct h5_file *h5, hid_t object, const char *name)
{
    hid_t type = -1;
    char *variable = NULL;
    const hid_t attribute = open_attribute(h5, object, name, H5T_STRING, &type);
    if (attribute < 0)
        return NULL;
    const bool is_variable = H5Tis_variable_str(type) > 0;
    if (is_variable)
        h5_checked(h5, H5Aread(attribute, type, &variable));
    char *text = allocate_handle(h5->status, (variable ? strlen(variable) : H5Tget_size(type)) + 1);
    if (text && variable)
        memcpy(text, variable, strlen(variable) + 1);
    if (text && !is_variable)
        h5_checked(h5, H5Aread(attribute, type, text));
    H5free_memory(variable);
    return text;
}

double h5_get_real(struct h5_file *h5, hid_t object, const char *name)
{
    double value = NAN;
    const hid_t attribute = open_attribute(h5, object, name, H5T_FLOAT, &(hid_t){0});
    if (attribute >= 0)
        h5_checked(h5, H5Aread(attribute, H5T_NATIVE_DOUBLE, &value));
    return value;
}
