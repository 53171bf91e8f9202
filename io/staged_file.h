/* A file that appears under its name only when it is whole. It is written under a temporary name, and then
 * takes the place and the mode of the old file, wherever symbolic links lead. Calls with a communicator are
 * collective. */
#ifndef IO_STAGED_FILE_H
#define IO_STAGED_FILE_H

#include "comms/comm.h"

#include <limits.h>

struct staged_file {
    const char *path;
    char temporary[PATH_MAX]; /* empty if none was made */
};

/* A path whose last part is no symbolic link, in an existing folder or not. */
struct final_path {
    char text[PATH_MAX];
    int name; /* where that part begins */
};

struct final_path final_path_of(const char *path);

/* Its folder, which is "." at the least. */
struct final_path folder_of_final_path(const struct final_path *path);

/* Makes the temporary file, with `bytes` reserved. MPI creates it, so that hints on striping take effect. */
int staged_file_begin(struct staged_file *file, const char *path, int64_t bytes, struct comm *comm);

/* Reserves the first `bytes` of the temporary file. */
int staged_file_reserve(const struct staged_file *file, int64_t bytes, struct comm *comm);

/* Renames the file if no rank has a failure, and else removes it and puts its name in the message. */
int staged_file_end(struct staged_file *file, struct comm *comm);

/* What begin and end do on rank 0, for a file that one rank writes. Messages lack the name. */
int staged_file_create(struct staged_file *file, const char *path, int64_t bytes, struct status *status);
int staged_file_finish(const struct staged_file *file, struct status *status);

/* Sets the temporary name that `tag` gives, or a random one, and makes no file. False if that is too long. */
bool staged_file_name(struct staged_file *file, const char *path, uint32_t tag);
bool staged_file_name_at_random(struct staged_file *file, const char *path);

/* Temporary files begin with their file's name in this spelling, as some MPIs cannot take a colon. */
void spell_for_temporaries(char *name);

/* The length of that beginning in the name of a temporary file, or of one that MPI-IO made for it; else 0. */
size_t stem_of_temporary(const char *name);

#endif
