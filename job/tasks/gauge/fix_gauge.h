/* The task that makes a copy of a gauge field in Coulomb or Landau gauge. */
#ifndef JOB_TASKS_GAUGE_FIX_GAUGE_H
#define JOB_TASKS_GAUGE_FIX_GAUGE_H

#include "job/task.h"
#include "physics/gauge/fixing.h"

extern const struct task_type fix_gauge_type;

/* Its parameters. */
struct fixing_spec {
    struct gauge_fixing fixing;
    const char *transformation; /* NULL, or the name that a Chroma job gives that, which is not kept */
};

#endif
