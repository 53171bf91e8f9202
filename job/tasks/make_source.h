/* The task that makes a point, shell, wall, corner-wall, volume or noise source. */
#ifndef JOB_TASKS_MAKE_SOURCE_H
#define JOB_TASKS_MAKE_SOURCE_H

#include "job/tasks/profile.h"

extern const struct task_type make_source_type;

/* Its parameters. */
struct source_spec {
    struct source source;
    uint64_t other_seed; /* of noise: job/tasks/former_noise.h */
};

static inline struct source_spec *source_spec_of(const struct task *task)
{
    return task->parameters;
}

/* For a task of any type. */
bool makes_noise(const struct task *task);

/* Fills a record's <PropSource> for a file that serves as a source, and does not call itself one. */
void add_file_source(xmlNode *group, const struct task *read);

#endif
