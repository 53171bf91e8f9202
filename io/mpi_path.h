/* A file's path as MPI-IO can take it. Open MPI 4 fails on a path of one byte, and crashes on one of about
 * 245. ROMIO takes what stands before a colon for the name of a file system. */
#ifndef IO_MPI_PATH_H
#define IO_MPI_PATH_H

/* Of a field file's name without its folder. A temporary file's is up to 20 bytes longer. */
enum { MAX_FILE_NAME = 190 };

struct mpi_path {
    char text[MAX_FILE_NAME + 45];
    int descriptor; /* of the folder or the file, which stands for it in `text`; or -1 */
};

/* Close it after the file. A file with a colon in its own name must exist. */
struct mpi_path mpi_path_open(const char *path);
void mpi_path_close(const struct mpi_path *path);

#endif
