/* The task that reads a gauge field from its file, or generates one. */
#ifndef JOB_TASKS_MAKE_GAUGE_H
#define JOB_TASKS_MAKE_GAUGE_H

#include "job/task.h"
#include "physics/gauge/heatbath.h"

extern const struct task_type make_gauge_type;

enum gauge_origin { GAUGE_FILE, GAUGE_UNIT, GAUGE_WEAK_FIELD, GAUGE_DISORDERED, GAUGE_HEATBATH };

/* Its parameters. */
struct gauge_spec {
    enum gauge_origin origin;
    bool reunitarise;
    struct heatbath chain; /* its seed also serves the random starts, and is 0 for the others */
};

/* Of the task itself, or of the one that its links derive from. */
static inline const struct gauge_spec *gauge_spec_of(const struct task *task)
{
    while (task->operand[LINKS])
        task = task->operand[LINKS];
    return task->parameters;
}

/* For a field that is not from a file, or whose file has no record. Text for xmlFree, or NULL if memory ran
 * out. */
char *gauge_record(const struct gauge_spec *gauge, const char *path);

#endif
