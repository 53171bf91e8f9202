/* Writes one object into a new HDF5 file, or adds it to one that exists.
 *
 * HDF5 changes a file in several places, and a kill between two of them can spoil all that it holds. So the
 * file under the final name is never changed: the object goes into a copy, which then takes its place. If
 * more objects will follow, the same one is also added to the replaced file, which is kept under a temporary
 * name as the next copy. Each object is thus written twice at most, and a job copies a file once at most. */
#ifndef IO_HDF5_H5_OUTPUT_H
#define IO_HDF5_H5_OUTPUT_H

#include "io/hdf5/h5_file.h"

/* Parallel HDF5 hangs if a write fails on one rank, so rank 0 alone uses that library, and the others write
 * only a dataset's plain bytes. The steps run in this order, and leave a failure in the status of the
 * communicator. */
struct h5_object {
    int64_t bytes;                                     /* at most */
    void (*put)(struct h5_file *h5, void *content);    /* on rank 0 */
    void (*fill)(const char *path, void *content);     /* collective; NULL, together with the next */
    void (*finish)(struct h5_file *h5, void *content); /* on rank 0 */
    void (*check)(const char *path, void *content);    /* collective: reads it back from the closed file */
    void *content;
};

/* Collective. An object that has the name of the output's dataset goes. Messages begin with the path. */
int h5_write_object(const struct h5_object *object, const struct field_file *output, struct comm *comm);

/* Whether a program has the file open through HDF5, as far as that library's locks tell. */
bool h5_is_in_use(const char *path, enum access access);

#endif
