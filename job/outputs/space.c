#include "job/outputs/space.h"

#include "io/staged_file.h"
#include "lib/device/pool.h"

#include <libxml/hash.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { RECORD_BYTES = 8 << 10 /* a guess */, SPARE_BYTES = 1 << 20 /* that HDF5 reserves while it writes */ };

/* An output that is to be written. */
struct demand {
    const char *path;
    dev_t disk;
    double bytes, room;
    bool extends, has_sequel;
    double old_bytes, file_bytes; /* of its file, before the job and after this output */
    double taken, freed;          /* while it is written, and afterwards */
};

static struct demand demand_of(const struct job *job, const struct task *task)
{
    const struct final_path final = final_path_of(task->file.path), name = folder_of_final_path(&final);
    struct stat folder, old = {0};
    struct statvfs disk;
    if (stat(name.text, &folder) || statvfs(name.text, &disk) ||
        !disk.f_blocks) /* some file systems do not tell */
        return (struct demand){0};
    stat(task->file.path, &old);
    return (struct demand){.path = task->file.path,
                           .disk = folder.st_dev,
                           .bytes = task->type->output_bytes(job, task) + RECORD_BYTES,
                           .room = (double)disk.f_bavail * (double)disk.f_frsize,
                           .extends = task->file.extends,
                           .has_sequel = task->file.has_sequel,
                           .old_bytes = (double)old.st_size};
}

/* Sets how much more each output takes than it leaves. A file that is added to has a copy
 * (io/hdf5/h5_output.h), which lasts from the job's first object for it to the last. */
static void count_copies(struct demand *demands, int count, struct status *status)
{
    xmlHashTable *latest = xmlHashCreate(0);
    for (struct demand *demand = demands; demand < demands + count; demand++) {
        if (!demand->path)
            continue;
        const struct demand *earlier = xmlHashLookup(latest, BAD_CAST demand->path);
        const double before = earlier ? earlier->file_bytes : demand->old_bytes;
        demand->file_bytes = demand->bytes + (demand->extends ? before : 0);
        demand->taken = earlier ? demand->bytes : demand->file_bytes;
        demand->freed = before;
        if (demand->has_sequel)
            demand->freed = (demand->extends ? 0 : before) - demand->bytes;
        if (xmlHashUpdateEntry(latest, BAD_CAST demand->path, demand, NULL))
            status_fail(status, MACHINE_FAILED, "out of host memory for the job's files");
    }
    xmlHashFree(latest, NULL);
}

static void try_to_reserve(const struct demand *demand, struct status *status)
{
    struct staged_file trial;
    staged_file_create(&trial, demand->path, (int64_t)demand->bytes, status);
    if (trial.temporary[0])
        unlink(trial.temporary);
    status_locate(status, "%s", demand->path);
}

/* Settles the first demand and the others on its disk. A file goes only after its successor is whole. */
static void check_disk(struct demand *demands, int count, bool tries, struct status *status)
{
    struct demand largest = *demands;
    double growth = SPARE_BYTES, peak = 0;
    for (struct demand *demand = demands; demand < demands + count; demand++) {
        if (!demand->path || demand->disk != largest.disk)
            continue;
        if (demand->bytes > largest.bytes)
            largest = *demand;
        peak = fmax(peak, growth + demand->taken - fmin(0, demand->freed));
        growth += demand->taken - demand->freed;
        demand->path = NULL;
    }
    if (peak > largest.room)
        status_fail(
            status, MACHINE_FAILED,
            "%s: cannot write: the outputs on its disk need %.0f bytes of space, and only %.0f are free",
            largest.path, peak, largest.room);
    else if (tries)
        try_to_reserve(&largest, status);
}

static void check_disks(const struct job *job, bool tries, struct status *status)
{
    struct demand *demands = allocate_handle(status, job->task_count * sizeof *demands);
    if (!demands)
        return;
    for (int n = 0; n < job->task_count; n++)
        if (writes_file(&job->tasks[n]) && !job->tasks[n].is_stored)
            demands[n] = demand_of(job, &job->tasks[n]);
    count_copies(demands, job->task_count, status);
    for (int n = 0; n < job->task_count && !status->code; n++)
        if (demands[n].path)
            check_disk(demands + n, job->task_count - n, tries, status);
    free(demands);
}

int check_space(const struct job *job, bool tries, struct comm *comm)
{
    if (comm->rank == 0)
        check_disks(job, tries, comm->status);
    return comm_agree(comm);
}
