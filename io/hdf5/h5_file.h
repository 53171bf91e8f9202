/* An open HDF5 file, with every handle that was made for it. HDF5's failures go to the status, and it prints
 * nothing meanwhile. One rank writes a file, and any may read it together. */
#ifndef IO_HDF5_H5_FILE_H
#define IO_HDF5_H5_FILE_H

#include "io/field_file.h"
#include "io/mpi_path.h"

#include <hdf5.h>

enum { MAX_H5_HANDLES = 80 };

struct h5_file {
    struct status *status;
    enum access access;
    hid_t handles[MAX_H5_HANDLES];
    int count;
    struct mpi_path path;
    hid_t file, transfer;
    H5E_auto2_t printer;
    void *printer_data;
};

/* For reading. Close the file even if this or the next fails. */
void h5_open(struct h5_file *h5, const char *path, MPI_Comm comm, struct status *status);

void h5_open_for_writing(struct h5_file *h5, const char *path, bool keeps_contents, struct status *status);

void h5_close(struct h5_file *h5);

/* Closes the handles alone. */
void h5_release(struct h5_file *h5);

/* Both return their argument, after recording a failure if it is negative. The second takes a handle. */
hid_t h5_checked(const struct h5_file *h5, hid_t result);
hid_t h5_kept(struct h5_file *h5, hid_t handle);

bool h5_has(const struct h5_file *h5, const char *name);

/* Little-endian {r, i}, which h5py takes for a complex number. */
hid_t h5_complex_type(struct h5_file *h5, int real_bytes);

/* Both also make the groups above it. A dataset is contiguous, and has its space at once. A group, and a
 * dataset that has records, take attributes of any length.
 */
hid_t h5_create_group(struct h5_file *h5, const char *name);
hid_t h5_create_dataset(struct h5_file *h5, const char *name, hid_t type, int rank, const hsize_t *shape,
                        bool has_records);

/* Attributes. Where there is none, the text for free() is NULL, and the number is NaN. */
void h5_put_text(struct h5_file *h5, hid_t object, const char *name, const char *text);
char *h5_get_text(struct h5_file *h5, hid_t object, const char *name);
void h5_put_real(struct h5_file *h5, hid_t object, const char *name, double value);
double h5_get_real(struct h5_file *h5, hid_t object, const char *name);

#endif
