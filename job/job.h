/* A job, as both dialects describe it: a list of tasks on named objects. */
#ifndef JOB_JOB_H
#define JOB_JOB_H

#include "job/task.h"

enum { MAX_TASKS = 100000 };

/* job/setbacks.h */
struct setbacks {
    int count, unlisted;
    bool has_bad_input;
    const char *names, *first_cause;
};

struct job {
    struct xml_input xml; /* owns all strings and nodes */
    bool is_chroma;
    uint64_t chroma_seed; /* of its <RNG> */
    int lattice[4];
    const xmlNode *lattice_node;
    enum quark_kind quarks; /* of all its sources and propagators */
    bool has_long_links;    /* in its action, which needs thicker boxes */
    struct task *tasks;     /* the first makes a gauge field */
    int task_count, task_room;
    struct parameter_block *parameter_blocks; /* those of all tasks, chained */
    int solve_count;                          /* of its costly tasks */
    int field_count;                          /* of a short job's gauge fields */
    struct setbacks setbacks;
    bool may_overwrite;
    bool is_only_checked; /* by a dry run that does not look at stored results */
    bool is_verified;     /* in place of being run */
    bool is_reviewed;     /* the same for its propagators in doubt, whose findings only go into their tasks */
    const char *saved_work; /* job/outputs/saved_work.h, as for the next */
    bool shares_saved_work;
};

static inline struct propagator_shape job_shape(const struct job *job)
{
    return propagator_shape(job->quarks);
}

/* The sites that a rank should have in a split direction; 0 if any number will do. */
int job_wanted_extent(const struct job *job);

/* Puts copies of a task and of its parameters at the job's end, unless a failure stands. `parameters` is the
 * struct of the task's type, or NULL if that has none. */
void job_append(struct job *job, const struct task *task, const void *parameters);

void job_release(struct job *job);

/* The path of its output, and the place within a file that it shares. It lives as long as the job. */
const char *output_name(const struct job *job, const struct task *task);

/* A job that could not be read has no array, and C allows no sum with NULL. */
static inline struct task *end_of_tasks(const struct job *job)
{
    return job->tasks ? job->tasks + job->task_count : NULL;
}

static inline bool ends_entry(const struct job *job, const struct task *task)
{
    return task + 1 == end_of_tasks(job) || !task[1].continues;
}

#endif
