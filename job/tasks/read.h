/* The task that reads a source or a propagator from its file. */
#ifndef JOB_TASKS_READ_H
#define JOB_TASKS_READ_H

#include "job/task.h"

extern const struct task_type read_type;

/* Its parameters. */
struct read_spec {
    bool takes_source; /* from a USQCD propagator file; the task that reads the propagator continues this one
                        */
};

#endif
