/* The one eigenspace that the workshop holds, from its task to the last solve that it deflates. */
#ifndef JOB_WORKSHOP_HELD_EIGENSPACE_H
#define JOB_WORKSHOP_HELD_EIGENSPACE_H

#include "job/job.h"
#include "job/report/console.h"
#include "solvers/eigen/eigenspace.h"

/* All zero, it holds nothing. */
struct held_eigenspace {
    struct eigenspace space;
    const struct task *maker;
    bool is_in_file; /* as it is now, so a stop need not save it */
};

/* Of the file that a stop would write now, roughly. */
double bytes_to_save_of(const struct held_eigenspace *held);

/* Collective. Writes it into the job's saved work, whether or not it is complete. */
void save_eigenspace(const struct held_eigenspace *held, const struct job *job, struct console *console);

/* No solver may be using it. */
void release_eigenspace(struct held_eigenspace *held);

#endif
