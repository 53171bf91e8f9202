#include "job/workshop/held_eigenspace.h"

#include "io/hdf5/eigenspace_file.h"
#include "job/outputs/saved_work.h"

static bool needs_saving(const struct held_eigenspace *held)
{
    return !held->is_in_file && (held->space.is_complete || held->space.search);
}

double bytes_to_save_of(const struct held_eigenspace *held)
{
    const struct eigenspace *space = &held->space;
    if (!needs_saving(held))
        return 0;
    const int vectors = space->search ? space->plan.search.length : space->plan.search.wanted;
    return 2.0 * (double)word_bytes(space->vectors.head.precision) * (double)dimension_of(&space->space) *
           vectors;
}

void save_eigenspace(const struct held_eigenspace *held, const struct job *job, struct console *console)
{
    if (!needs_saving(held))
        return;
    const struct field_file file = saved_eigenspace(job, held->maker->digest);
    if (held->space.domain->comm.rank == 0)
        make_saved_work_folder(job);
    if (!eigenspace_file_write(&held->space, &file))
        console_print(console, "wrote:    %s, read back and checked\n", file.path);
}

void release_eigenspace(struct held_eigenspace *held)
{
    eigenspace_release(&held->space);
    *held = (struct held_eigenspace){0};
}
