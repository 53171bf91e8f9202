#include "io/staged_file.h"

#include "io/mpi_path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define INFIX ".partial-"

enum { TAG_DIGITS = 8, MOST_LINKS = 40 /* that Linux follows */ };

/* realpath would not do, since a link may lead to a file that is yet to be written. */
struct final_path final_path_of(const char *path)
{
    struct final_path final;
    snprintf(final.text, sizeof final.text, "%s", path);
    for (int followed = 0;; followed++) {
        char target[PATH_MAX] = "";
        final.name = (int)(basename(final.text) - final.text);
        if (followed == MOST_LINKS || readlink(final.text, target, sizeof target - 1) < 0)
            return final;
        const int kept = *target == '/' ? 0 : final.name;
        if (kept + strlen(target) >= sizeof final.text)
            return final;
        memcpy(final.text + kept, target, strlen(target) + 1);
    }
}

struct final_path folder_of_final_path(const struct final_path *path)
{
    struct final_path folder = *path;
    snprintf(folder.text + folder.name, sizeof folder.text - folder.name, ".");
    return folder;
}

void spell_for_temporaries(char *name)
{
    while ((name = strchr(name, ':')))
        *name = '~';
}

size_t stem_of_temporary(const char *name)
{
    size_t stem = 0;
    for (const char *at = name; (at = strstr(at, INFIX)); at++)
        if (strspn(at + strlen(INFIX), "0123456789abcdef") == TAG_DIGITS)
            stem = at - name;
    return stem;
}

bool staged_file_name(struct staged_file *file, const char *path, uint32_t tag)
{
    struct final_path final = final_path_of(path);
    spell_for_temporaries(final.text + final.name);
    file->path = path;
    errno = ENAMETOOLONG;
    return snprintf(file->temporary, PATH_MAX, "%s" INFIX "%08" PRIx32, final.text, tag) < PATH_MAX;
}

bool staged_file_name_at_random(struct staged_file *file, const char *path)
{
    uint32_t tag = 0;
    file->path = path;
    return getrandom(&tag, sizeof tag, 0) > 0 && staged_file_name(file, path, tag);
}

/* Where a file system cannot reserve space, reading back still finds a full disk. posix_fallocate would write
 * every block there. */
static int reserve(const struct staged_file *file, int64_t bytes, struct status *status)
{
    const int descriptor = open(file->temporary, O_WRONLY);
    int result = descriptor < 0 ? -1 : 0;
    if (descriptor >= 0 && bytes) {
        do
            result = fallocate(descriptor, 0, 0, bytes);
        while (result && errno == EINTR);
    }
    if (result && errno != EOPNOTSUPP)
        status_fail(status, MACHINE_FAILED, "cannot write %lld bytes: %s", (long long)bytes, strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    return status->code;
}

/* Gives the temporary file the old one's group and mode, with `added` rights. A group that the user is not in
 * cannot be kept, and its rights must then not pass to another. Some file systems have neither. */
static void inherit_access(const struct staged_file *file, mode_t added)
{
    struct stat old;
    if (stat(file->path, &old))
        return;
    const bool keeps_group = !chown(file->temporary, -1, old.st_gid);
    const mode_t rights_of_all = old.st_mode << 3; /* in the group's bits */
    const mode_t lost = keeps_group ? 0 : S_IRWXG & ~rights_of_all;
    chmod(file->temporary, (old.st_mode & ACCESSPERMS & ~lost) | added);
}

int staged_file_create(struct staged_file *file, const char *path, int64_t bytes, struct status *status)
{
    const int descriptor = staged_file_name_at_random(file, path)
                               ? open(file->temporary, O_WRONLY | O_CREAT | O_EXCL, 0666)
                               : -1;
    if (descriptor < 0) {
        file->temporary[0] = '\0';
        return status_fail(status, MACHINE_FAILED, "cannot write: %s", strerror(errno));
    }
    close(descriptor);
    inherit_access(file, S_IRUSR | S_IWUSR);
    return reserve(file, bytes, status);
}

/* A parallel file system fixes a file's stripes when it is created. */
static void create_again_by_mpi(const struct staged_file *file, struct status *status)
{
    unlink(file->temporary);
    const struct mpi_path name = mpi_path_open(file->temporary);
    MPI_File handle;
    if (MPI_File_open(MPI_COMM_SELF, name.text, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY,
                      MPI_INFO_NULL, &handle) ||
        MPI_File_close(&handle))
        status_fail(status, MACHINE_FAILED, "cannot write: MPI cannot create a file there");
    mpi_path_close(&name);
    inherit_access(file, S_IRUSR | S_IWUSR);
}

/* The file is first made without MPI, whose errors do not tell their cause. */
int staged_file_begin(struct staged_file *file, const char *path, int64_t bytes, struct comm *comm)
{
    *file = (struct staged_file){.path = path};
    if (comm->rank == 0 && !comm->status->code && !staged_file_create(file, path, 0, comm->status))
        create_again_by_mpi(file, comm->status);
    comm_broadcast(comm, file->temporary, sizeof file->temporary);
    return staged_file_reserve(file, bytes, comm);
}

int staged_file_reserve(const struct staged_file *file, int64_t bytes, struct comm *comm)
{
    if (comm->rank == 0 && !comm->status->code)
        reserve(file, bytes, comm->status);
    return comm_agree(comm);
}

int staged_file_finish(const struct staged_file *file, struct status *status)
{
    const int descriptor = status->code ? -1 : open(file->temporary, O_WRONLY);
    if (descriptor >= 0)
        inherit_access(file, 0);
    if (descriptor < 0 || fsync(descriptor) || rename(file->temporary, final_path_of(file->path).text))
        status_fail(status, MACHINE_FAILED, "cannot write: %s", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
    if (status->code && file->temporary[0])
        unlink(file->temporary);
    return status->code;
}

int staged_file_end(struct staged_file *file, struct comm *comm)
{
    comm_agree(comm);
    if (comm->rank == 0)
        staged_file_finish(file, comm->status);
    comm_agree(comm);
    return status_locate(comm->status, "%s", file->path);
}
