#include "io/hdf5/h5_output.h"

#include "io/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { METADATA_BYTES = 1 << 20 };

bool h5_is_in_use(const char *path, enum access access)
{
    const int descriptor = open(path, O_RDONLY);
    if (descriptor < 0)
        return false;
    const bool is_locked =
        flock(descriptor, (access == WRITING ? LOCK_SH : LOCK_EX) | LOCK_NB) && errno == EWOULDBLOCK;
    close(descriptor);
    return is_locked;
}

/* The name of a finished copy of the file as it is now. A change by another program gives another name. */
static bool name_spare(struct staged_file *spare, const char *path)
{
    struct stat facts;
    if (stat(path, &facts))
        return false;
    const int64_t state[] = {(int64_t)facts.st_ino, facts.st_size, facts.st_mtim.tv_sec,
                             facts.st_mtim.tv_nsec};
    return staged_file_name(spare, path, crc32(0, (const Bytef *)state, sizeof state));
}

static bool take_spare(struct staged_file *staged, const char *path)
{
    struct staged_file spare;
    return name_spare(&spare, path) && staged_file_name_at_random(staged, path) &&
           !rename(spare.temporary, staged->temporary);
}

/* Some file systems clone blocks for the first call; where it is missing or refused, the second copies. */
static void copy_old_file(const struct staged_file *staged, struct status *status)
{
    enum { MOST_AT_ONCE = 1 << 30 };
    const int from = open(staged->path, O_RDONLY), to = open(staged->temporary, O_WRONLY);
    ssize_t copied;
    while (copy_file_range(from, NULL, to, NULL, MOST_AT_ONCE, 0) > 0)
        continue;
    while ((copied = sendfile(to, from, NULL, MOST_AT_ONCE)) > 0)
        continue;
    const bool has_closed_from = !close(from), has_closed_to = !close(to);
    if (copied < 0 || !has_closed_from || !has_closed_to)
        status_fail(status, MACHINE_FAILED, "cannot copy what it holds: %s", strerror(errno));
}

/* Gives all ranks the temporary name if rank 0 has one. */
static bool share_name(struct staged_file *staged, bool has_it, const struct comm *comm)
{
    if (!has_it)
        staged->temporary[0] = '\0';
    comm_broadcast(comm, staged->temporary, sizeof staged->temporary);
    return staged->temporary[0];
}

/* A temporary file that holds what the output is to keep. */
static void begin(struct staged_file *staged, const struct field_file *output, struct comm *comm)
{
    *staged = (struct staged_file){.path = output->path};
    const bool brings_old_contents = output->extends && comm->rank == 0;
    const bool has_spare = brings_old_contents && take_spare(staged, output->path);
    if (share_name(staged, has_spare, comm))
        return;
    staged_file_begin(staged, output->path, 0, comm);
    if (!comm->status->code && brings_old_contents)
        copy_old_file(staged, comm->status);
}

/* HDF5 can crash on a full disk, so it writes only into space that is reserved. Creating the
 * file cuts that off again. */
static int add(const struct h5_object *object, const struct staged_file *staged,
               const struct field_file *output, struct comm *comm)
{
    struct stat old = {0};
    if (comm->rank == 0)
        stat(staged->temporary, &old);
    const int64_t bytes = old.st_size + object->bytes + METADATA_BYTES;
    if (staged_file_reserve(staged, bytes, comm))
        return comm->status->code;
    const bool uses_hdf5 = comm->rank == 0;
    struct h5_file h5;
    if (uses_hdf5) {
        h5_open_for_writing(&h5, staged->temporary, output->extends, comm->status);
        if (output->extends && h5_has(&h5, output->dataset))
            h5_checked(&h5, H5Ldelete(h5.file, output->dataset, H5P_DEFAULT));
    }
    if (!staged_file_reserve(staged, bytes, comm) && uses_hdf5)
        object->put(&h5, object->content);
    if (!comm_agree(comm) && object->fill) {
        object->fill(staged->temporary, object->content);
        if (!comm->status->code && uses_hdf5)
            object->finish(&h5, object->content);
    }
    if (uses_hdf5)
        h5_close(&h5);
    if (comm_agree(comm))
        return comm->status->code;
    object->check(staged->temporary, object->content);
    if (comm_agree(comm))
        comm->status->code = MACHINE_FAILED; /* no input is to blame */
    return comm->status->code;
}

/* Gives the file that is about to be replaced a second name; not if it has another already, or a reader. */
static bool keep_old_file(struct staged_file *old, const char *path)
{
    struct stat facts;
    return !stat(path, &facts) && facts.st_nlink == 1 && !h5_is_in_use(path, READING) &&
           staged_file_name_at_random(old, path) && !link(final_path_of(path).text, old->temporary);
}

/* A spare only saves time, so a failure to make it is none of the job's. */
static void make_spare(const struct h5_object *object, struct staged_file *old,
                       const struct field_file *output, struct comm *comm)
{
    struct staged_file spare;
    if (!output->extends)
        staged_file_begin(old, output->path, 0, comm);
    const bool is_whole = !add(object, old, output, comm);
    if (comm->rank == 0) {
        const bool has_name = is_whole && name_spare(&spare, output->path);
        if (!has_name || rename(old->temporary, spare.temporary))
            unlink(old->temporary);
    }
    status_clear(comm->status);
}

int h5_write_object(const struct h5_object *object, const struct field_file *output, struct comm *comm)
{
    struct staged_file staged, old = {.path = output->path};
    begin(&staged, output, comm);
    add(object, &staged, output, comm);
    const bool wants_spare = !comm->status->code && output->has_sequel;
    bool has_old = false;
    if (wants_spare && output->extends && comm->rank == 0)
        has_old = keep_old_file(&old, output->path);
    has_old = share_name(&old, has_old, comm);
    if (staged_file_end(&staged, comm)) {
        if (has_old && comm->rank == 0)
            unlink(old.temporary);
    } else if (wants_spare && (has_old || !output->extends)) {
        make_spare(object, &old, output, comm);
    }
    return comm->status->code;
}
