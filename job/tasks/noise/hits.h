/* The task that estimates loops or mesons from a few hits of noise, and writes them. Many hits make many such
 * tasks, so a job that is resumed goes on from those that its file has. */
#ifndef JOB_TASKS_NOISE_HITS_H
#define JOB_TASKS_NOISE_HITS_H

#include "job/tasks/solve/solve_spec.h"
#include "physics/noise/dilution.h"

extern const struct task_type hits_type;

/* Its parameters. Binding adds the gauge field to the seed. */
struct hits_spec {
    struct solve_spec solve;
    struct estimate_plan plan;
};

#endif
