/* The task that measures the improved topological charge. */
#ifndef JOB_TASKS_GAUGE_CHARGE_H
#define JOB_TASKS_GAUGE_CHARGE_H

#include "job/task.h"

extern const struct task_type charge_type;

/* Its parameters. */
struct charge_spec {
    double k5; /* physics/gauge/clovers.h */
};

#endif
